package jpeg

import (
	"bytes"
	"math/bits"
	"slices"
	"sync"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/compute/simd/pixel"
)

// maxBlockBytes bounds the coded data of a block.
const maxBlockBytes = 64 * (maxCodeBits + 16) / 8

// codebook holds for each symbol its code, shifted to leave room for its number, and the length of both together.
type codebook [256]code

// sizes has the bits of each number that an image of bytes can give. AMD's CPUs look that up faster than they count.
var sizes [1 << 12]uint8

var fillTables = sync.OnceFunc(func() {
	for number := range sizes {
		sizes[number] = uint8(bits.Len(uint(number)))
	}
	for bit := range lowestBit {
		lowestBit[uint64(deBruijn)<<bit>>58] = uint8(bit)
	}
})

// encode returns the bits for a number that follows so many zeros.
func (book *codebook) encode(zeros, value int) code {
	sign := value >> 63
	size := int(sizes[uint(value^sign-sign)%uint(len(sizes))])
	symbol := &book[byte(zeros<<4|size)]
	return code{symbol.bits | uint32((value+sign)^sign<<(size&63)), symbol.length}
}

// scanWriter codes the coefficients from first to last, which are the DC one, all the others, or both.
type scanWriter struct {
	*frame
	members     []member
	first, last int
	// books is indexed by DC or AC, and by the table's number.
	books [2][2]codebook
}

// writeScan has threads code rows of units apart, and then joins their bits.
func (e *encoder) writeScan(team parallel.Team, members []member, first, last int) {
	s := &scanWriter{frame: &e.frame, members: members, first: first, last: last}
	fillTables()
	for class := range s.books {
		for table := range s.books[class] {
			eachCode(standardCodes[class][table], func(symbol byte, code, length int) {
				entry, size := &s.books[class][table][symbol], symbol&15
				entry.bits, entry.length = uint32(code)<<size, uint32(length)+uint32(size)
			})
		}
	}
	header := []byte{byte(len(members))}
	for _, m := range members {
		header = append(header, m.id, m.tableNumber*0x11)
	}
	e.writeSegment(markerScan, append(header, byte(first), byte(last), 0))
	across, down := e.scanUnits(members)
	parts := make([]*bitWriter, down)
	team.For(down, parallel.Grain(512*across), func(start, end int) { parts[start] = s.writeRows(team, start, end) })
	parts = slices.DeleteFunc(parts, func(part *bitWriter) bool { return part == nil })
	all, size := parts[0], 0
	for _, part := range parts[1:] {
		size += part.size + 1
	}
	all.reserve(size + 1)
	for _, part := range parts[1:] {
		all.join(part)
	}
	all.write(1<<(-all.count&7)-1, -all.count&7)
	e.file = slices.Grow(e.file, all.size+all.size/64)
	for rest, found := all.data[:all.size], true; found; {
		var plain []byte
		plain, rest, found = bytes.Cut(rest, []byte{0xff})
		e.file = append(e.file, plain...)
		if found {
			e.file = append(e.file, 0xff, 0)
		}
	}
}

func (s *scanWriter) writeRows(team parallel.Team, start, end int) *bitWriter {
	const usualUnitBytes = 64
	across, _ := s.scanUnits(s.members)
	members, w := slices.Clone(s.members), new(bitWriter)
	w.reserve(usualUnitBytes * across * (end - start))
	write := func(m *member, column, row int) { s.writeBlock(w, m, column, row) }
	if start > 0 { // Writing the unit before sets the levels.
		eachBlock(members, across-1, start-1, write)
		*w = bitWriter{data: w.data}
	}
	for y := start; y < end; y++ {
		status.Check(team.Cancel.Err())
		for x := range across {
			eachBlock(members, x, y, write)
		}
	}
	return w
}

func (s *scanWriter) writeBlock(w *bitWriter, m *member, column, row int) {
	b := &m.blocks[row*m.stride+column]
	if 8*column*s.maxAcross >= s.Width*m.across || 8*row*s.maxDown >= s.Height*m.down {
		b = &block{int16(m.level)} // The block lies outside the image, and repeating the level takes the fewest bits.
	}
	w.reserve(maxBlockBytes)
	if s.first == 0 {
		change := s.books[0][m.tableNumber].encode(0, int(b[0])-m.level)
		w.write(uint64(change.bits), int(change.length))
		m.level = int(b[0])
	}
	if s.last > 0 {
		writeAC(w, &s.books[1][m.tableNumber], b)
	}
}

// A power of two times deBruijn has top bits of its own, from which lowestBit gives back the exponent.
const deBruijn = 0x03f79d71b4ca8b09

var lowestBit [64]uint8

func writeAC(w *bitWriter, book *codebook, b *block) {
	// The codes are listed first. Between writes, each lookup could have to wait for the place of the last store.
	var codes [len(b) + 2]code
	count, next := 0, 1
	for present := pixel.Present(b) &^ 1; present != 0; present &= present - 1 {
		k := int(lowestBit[present&-present*deBruijn>>58]) & 63
		for ; k-next > 15; next, count = next+16, count+1 {
			codes[count&63] = book.encode(15, 0)
		}
		codes[count&63] = book.encode(k-next, int(b[pixel.Zigzag[k]&63]))
		next, count = k+1, count+1
	}
	if next < len(b) {
		codes[count], count = book.encode(0, 0), count+1
	}
	w.writePairs(codes[:count+count&1])
}
