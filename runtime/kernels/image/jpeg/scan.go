package jpeg

import (
	"slices"

	"libtfgo/runtime/base/cancel"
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

func (f *File) newScan() (*scan, error) {
	header := f.scanHeader
	count := int(header[0])
	if count < 1 || count > 4 || len(header) != 4+2*count {
		return nil, damaged("a scan header is malformed")
	}
	s := &scan{bitReader: bitReader{data: f.rest}, last: 63, decode: (*scan).sequential}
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
	for i := range count {
		id, tables := header[1+2*i], header[2+2*i]
		m := member{component: f.unusedComponent(s, id)}
		if needsDC && tables>>4 < 4 {
			m.dc = newDecoder(f.codes[0][tables>>4])
		}
		if needsAC && tables&15 < 4 {
			m.ac = newDecoder(f.codes[1][tables&15])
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

// eachUnit visits the units of a scan in order. Those of a lone component are single blocks.
func (f *frame) eachUnit(members []member, stop *cancel.Manager, visit func(x, y int)) error {
	across, down := f.units()
	if len(members) == 1 {
		across, down = f.extent(members[0].component)
	}
	for y := range down {
		if err := stop.Err(); err != nil {
			return err
		}
		for x := range across {
			visit(x, y)
		}
	}
	return nil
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

// readScan leaves the blocks whose data is missing as they are.
func (f *File) readScan(stop *cancel.Manager) error {
	s, err := f.newScan()
	if err != nil {
		return err
	}
	untilRestart, atEnd := f.restartInterval, false
	err = f.eachUnit(s.members, stop, func(x, y int) {
		if f.restartInterval > 0 && untilRestart == 0 && !atEnd {
			untilRestart, atEnd = f.restartInterval, !s.restart()
		}
		untilRestart--
		if !s.starved() {
			eachBlock(s.members, x, y, func(m *member, column, row int) { s.decode(s, m, &m.blocks[row*m.stride+column]) })
		}
	})
	f.rest = s.data
	return err
}

// restart moves past a restart marker, and reports whether there was one.
func (s *scan) restart() bool {
	marker, rest := nextMarker(s.data)
	if !isRestart(marker) {
		s.padding = s.count + 1
		return false
	}
	s.bitReader, s.emptyBlocks = bitReader{data: rest}, 0
	for i := range s.members {
		s.members[i].level = 0
	}
	return true
}

// sequential is the busiest loop, so it keeps the reader's state in registers.
func (s *scan) sequential(m *member, b *block) {
	s.firstDC(m, b)
	bits, count, ac := s.bits, s.count, m.ac
	for k := 1; k < len(b); k++ {
		if count < 32 {
			s.bits, s.count = bits, count
			s.fill()
			bits, count = s.bits, s.count
		}
		found := ac.quick[bits>>(64-quickBits)]
		if found.length == 0 {
			found = ac.search(bits)
		}
		zeros, size := int(found.symbol>>4), found.symbol&15
		bits, count, k = bits<<(found.length&63), count-int(found.length+size), k+zeros
		if size > 0 {
			b[zigzag[k]&63] = int16(int64(bits>>((64-size)&63)) + int64(^bits)>>63&(1-1<<size))
			bits <<= size
		} else if zeros < 15 {
			break
		}
	}
	s.bits, s.count = bits, count
}

func (s *scan) firstDC(m *member, b *block) {
	m.level += s.number(s.symbol(m.dc) & 15)
	b[0] = int16(m.level << s.shift)
}

func (s *scan) refineDC(_ *member, b *block) {
	if s.bit() {
		b[0] |= 1 << s.shift
	}
}

// nextRun returns how many zeros come before the next coefficient, and its size in bits. It reports false if it has
// read a count of empty blocks instead, of which the present one is the first.
func (s *scan) nextRun(m *member) (zeros, size int, more bool) {
	symbol := s.symbol(m.ac)
	if zeros, size = symbol>>4, symbol&15; size == 0 && zeros < 15 {
		s.emptyBlocks = 1<<zeros + s.take(zeros)
	}
	return zeros, size, s.emptyBlocks == 0
}

func (s *scan) firstAC(m *member, b *block) {
	for k := s.first; k <= s.last && s.emptyBlocks == 0; k++ {
		if zeros, size, more := s.nextRun(m); more {
			k += zeros
			if size > 0 {
				b[zigzag[k]] = int16(s.number(size) << s.shift)
			}
		}
	}
	s.emptyBlocks = max(s.emptyBlocks-1, 0)
}

func (s *scan) refineAC(m *member, b *block) {
	k := s.first
	for ; k <= s.last && s.emptyBlocks == 0; k++ {
		zeros, size, more := s.nextRun(m)
		if !more {
			break
		}
		value := int16(1) << s.shift
		if size > 0 && !s.bit() {
			value = -value
		}
		k = s.refineUpTo(b, k, zeros)
		if size > 0 {
			b[zigzag[k]] = value
		}
	}
	if s.emptyBlocks > 0 {
		s.refineUpTo(b, k, len(b))
		s.emptyBlocks--
	}
}

// refineUpTo adds a bit to each coefficient that is not zero, from k on. It passes so many zeros, and returns the
// place of the next.
func (s *scan) refineUpTo(b *block, k, zeros int) int {
	for bit := int16(1) << s.shift; k <= s.last; k++ {
		switch value := &b[zigzag[k]&63]; {
		case *value == 0:
			zeros--
			if zeros < 0 {
				return k
			}
		case s.bit() && *value&bit == 0:
			*value += bit * (*value>>15 | 1)
		}
	}
	return k
}
