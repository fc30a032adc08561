package jpeg

import (
	"slices"

	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/compute/simd/pixel"
)

// scan decodes some coefficients of some components.
type scan struct {
	bitReader
	members []member
	// The scan holds the coefficients from first to last, in zigzag order, without their lowest shift bits.
	first, last, shift int
	// emptyBlocks counts the blocks to come that get no new coefficient.
	emptyBlocks int
	decode      func(*scan, *member, *block)
}

// member is a component's part in a scan.
type member struct {
	*component
	dc, ac *decoder
	// level is the DC coefficient of the block before.
	level int
}

func (f *File) newScan(room []byte) (*scan, error) {
	header := f.scanHeader
	count := int(header[0])
	if count < 1 || count > 4 || len(header) != 4+2*count {
		return nil, damaged("a scan header is malformed")
	}
	s := &scan{bitReader: bitReader{data: room}, last: 63, decode: (*scan).sequential}
	needsDC, needsAC := true, true
	if f.progressive {
		band := header[1+2*count:]
		before := int(band[2] >> 4)
		s.first, s.last, s.shift = int(band[0]), int(band[1]), int(band[2]&15)
		needsDC, needsAC = s.first == 0 && before == 0, s.first > 0
		badBand := s.first > s.last || s.last > 63 || needsAC && count > 1 || !needsAC && s.last > 0
		if badBand || s.shift > 13 || before > 0 && before != s.shift+1 {
			return nil, damaged("a progressive scan has the coefficients %d to %d and the bits %d to %d",
				s.first, s.last, s.shift, before)
		}
		s.decode = [2][2]func(*scan, *member, *block){
			{(*scan).firstDC, (*scan).refineDC},
			{(*scan).firstAC, (*scan).refineAC},
		}[min(s.first, 1)][min(before, 1)]
	}
	var decoders [2][4]*decoder
	decoderOf := func(class int, number byte) *decoder {
		if decoders[class][number] == nil {
			decoders[class][number] = newDecoder(f.codes[class][number], class == 1 && !f.progressive)
		}
		return decoders[class][number]
	}
	for i := range count {
		id, tables := header[1+2*i], header[2+2*i]
		m := member{component: f.unusedComponent(s, id)}
		if needsDC && tables>>4 < 4 {
			m.dc = decoderOf(0, tables>>4)
		}
		if needsAC && tables&15 < 4 {
			m.ac = decoderOf(1, tables&15)
		}
		if m.component == nil || needsDC && m.dc == nil || needsAC && m.ac == nil || f.steps[m.tableNumber] == nil {
			return nil, damaged("a scan names the component %d, which is unknown or lacks a valid table", id)
		}
		if m.steps == nil {
			m.steps = f.steps[m.tableNumber]
		}
		s.members = append(s.members, m)
	}
	return s, nil
}

// unusedComponent returns the first component with the id that the scan does not have yet, or nil. Some encoders give
// all components one id.
func (f *File) unusedComponent(s *scan, id byte) *component {
	for i := range f.components {
		c := &f.components[i]
		if c.id == id && !slices.ContainsFunc(s.members, func(m member) bool { return m.component == c }) {
			return c
		}
	}
	return nil
}

// scanUnits returns how many units a scan has in a row and in a column. Those of a lone component are single blocks.
func (f *frame) scanUnits(members []member) (across, down int) {
	if len(members) == 1 {
		return f.extent(members[0].component)
	}
	return f.units()
}

// eachBlock visits the blocks of one unit, each with its column and row.
func eachBlock(members []member, x, y int, visit func(m *member, column, row int)) {
	if len(members) == 1 {
		visit(&members[0], x, y)
		return
	}
	for i := range members {
		m := &members[i]
		for row := y * m.down; row < (y+1)*m.down; row++ {
			for column := x * m.across; column < (x+1)*m.across; column++ {
				visit(m, column, row)
			}
		}
	}
}

// readScan decodes the first rows of units of the image, and passes over the rest. It leaves the blocks whose data is
// missing as they are. Room is for the bit reader.
func (f *File) readScan(stop *cancel.Manager, rows int, room []byte) error {
	s, err := f.newScan(room)
	if err != nil {
		return err
	}
	across, down := f.scanUnits(s.members)
	if len(s.members) == 1 {
		rows *= s.members[0].down
	}
	f.rest = s.load(f.rest)
	untilRestart := f.restartInterval
	for y := range min(rows, down) {
		if err := stop.Err(); err != nil {
			return err
		}
		for x := range across {
			if f.restartInterval > 0 && untilRestart == 0 {
				marker, rest := nextMarker(f.rest)
				if !isRestart(marker) {
					return nil
				}
				f.rest, untilRestart = s.restart(rest), f.restartInterval
			}
			untilRestart--
			if !s.starved() {
				eachBlock(s.members, x, y, func(m *member, column, row int) { s.decode(s, m, &m.blocks[row*m.stride+column]) })
			}
		}
	}
	return nil
}

// restart is load for the data after a restart marker.
func (s *scan) restart(file string) (rest string) {
	s.emptyBlocks = 0
	for i := range s.members {
		s.members[i].level = 0
	}
	return s.load(file)
}

func (s *scan) sequential(m *member, b *block) {
	s.firstDC(m, b)
	for k := s.shortCoefficients(m.ac.whole, b, 1); k < len(b); k = s.shortCoefficients(m.ac.whole, b, k) {
		next := s.peek()
		symbol := m.ac.find(next)
		found := coefficientOf(symbol, next<<(symbol.length&63))
		k += int(found.zeros)
		b[pixel.Zigzag[k&127]&63] = found.value
		s.position += int(found.length)
		k++
	}
}

// shortCoefficients reads from place k on, until the block ends or a coefficient is not in the table, and returns the
// next place. It is the busiest loop, so it makes no call and keeps its state in registers.
func (r *bitReader) shortCoefficients(whole *coefficientTable, b *block, k int) int {
	for k < len(b) {
		next := r.peek()
		for range 57 / wholeBits {
			found := &whole[next>>(64-wholeBits)]
			length := found.length
			if length == 0 {
				return k
			}
			next <<= length & 63
			r.position += int(length)
			k += int(found.zeros)
			b[pixel.Zigzag[k&127]&63] = found.value
			k++
			if k >= len(b) {
				break
			}
		}
	}
	return k
}

func (s *scan) firstDC(m *member, b *block) {
	m.level += s.number(s.symbol(m.dc) & 15)
	b[0] = int16(m.level << s.shift)
}
