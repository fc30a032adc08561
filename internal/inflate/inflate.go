// Package inflate expands data in the format of RFC 1951 from memory to memory. It needs no window and reads a word at
// a time, which makes it quicker than the packages that read a stream.
package inflate

import (
	"encoding/binary"
	"errors"
)

const (
	// Padding is how many bytes must follow the compressed data. They may hold anything.
	Padding = 8
	// Slack is how far beyond its goal Step may write.
	Slack = 258 + Padding
)

// The ways in which data can be wrong.
var (
	ErrCutShort = errors.New("the compressed data ends early")
	ErrDamaged  = errors.New("the compressed data is invalid")
)

type blockKind int

const (
	stored blockKind = iota
	fixed
	dynamic
)

// Stream is the state of one expansion.
type Stream struct {
	// Size is how many bytes have been produced, and Done is set when those are all.
	Size int
	Done bool

	src []byte
	// position counts bits.
	position          int
	inBlock, isLast   bool
	kind              blockKind
	storedLeft        int
	hasFixedCodes     bool
	literals, offsets code
}

// New returns the stream of data, which ends with Padding.
func New(data []byte) *Stream { return &Stream{src: data} }

// Rest returns the bytes after a stream that is done.
func (s *Stream) Rest() []byte { return s.src[(s.position+7)/8 : len(s.src)-Padding] }

// peek returns at least 57 bits from a position on, the first in the lowest place.
func peek(src []byte, position int) uint64 {
	at := min(position>>3, len(src)-Padding)
	return binary.LittleEndian.Uint64(src[at:at+Padding]) >> (position & 7)
}

func (s *Stream) take(count int) int {
	s.position += count
	return int(peek(s.src, s.position-count) & (1<<count - 1))
}

// Step expands up to the end of a block, or until Size has reached goal. Dst holds all that has been produced, and has
// room for goal plus Slack.
func (s *Stream) Step(dst []byte, goal int) error {
	valid := s.inBlock || s.startBlock()
	switch {
	case !valid:
	case s.kind == stored:
		count := min(s.storedLeft, goal-s.Size)
		copy(dst[s.Size:][:count], s.src[min(s.position/8, len(s.src)):])
		s.Size, s.position, s.storedLeft = s.Size+count, s.position+8*count, s.storedLeft-count
		s.inBlock = s.storedLeft > 0
	default:
		valid = s.expand(dst, goal)
	}
	if s.position > 8*(len(s.src)-Padding) {
		return ErrCutShort
	}
	if !valid {
		return ErrDamaged
	}
	s.Done = s.isLast && !s.inBlock
	return nil
}

func (s *Stream) startBlock() (valid bool) {
	s.inBlock, s.isLast = true, s.take(1) == 1
	s.kind = blockKind(s.take(2))
	switch s.kind {
	case stored:
		s.position += -s.position & 7
		s.storedLeft = s.take(16)
		return s.take(16) == s.storedLeft^0xffff
	case fixed:
		return s.hasFixedCodes || s.setFixedCodes()
	case dynamic:
		s.hasFixedCodes = false
		return s.readCodes()
	}
	return false
}

func (s *Stream) setFixedCodes() bool {
	var lengths [maxSymbols + 32]byte
	start := 0
	for _, run := range [...]struct{ end, length int }{{144, 8}, {256, 9}, {280, 7}, {maxSymbols, 8}, {len(lengths), 5}} {
		for ; start < run.end; start++ {
			lengths[start] = byte(run.length)
		}
	}
	s.hasFixedCodes = true
	return s.literals.set(lengths[:maxSymbols]) && s.offsets.set(lengths[maxSymbols:])
}

// readCodes reads the lengths of a block's two codes, which are themselves written in a code.
func (s *Stream) readCodes() bool {
	order := [...]byte{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}
	literals := 257 + s.take(5)
	total := literals + 1 + s.take(5)
	var lengths [maxSymbols + 32]byte
	for _, symbol := range order[:4+s.take(4)] {
		lengths[symbol] = byte(s.take(3))
	}
	if !s.offsets.set(lengths[:len(order)]) {
		return false
	}
	for at := 0; at < total; {
		found := s.offsets.find(peek(s.src, s.position))
		s.position += found.length()
		length, repeats := byte(0), 1
		switch symbol := found.symbol(); {
		case found == 0 || symbol == 16 && at == 0:
			return false
		case symbol < 16:
			length = byte(symbol)
		case symbol == 16:
			length, repeats = lengths[at-1], 3+s.take(2)
		case symbol == 17:
			repeats = 3 + s.take(3)
		default:
			repeats = 11 + s.take(7)
		}
		if at+repeats > total {
			return false
		}
		for end := at + repeats; at < end; at++ {
			lengths[at] = length
		}
	}
	return s.literals.set(lengths[:literals]) && s.offsets.set(lengths[literals:total])
}

// span is what a symbol for a length or an offset stands for: a base, and so many more bits that are added to it.
type span struct{ base, extra uint16 }

var (
	lengthSpans = [...]span{
		{3, 0}, {4, 0}, {5, 0}, {6, 0}, {7, 0}, {8, 0}, {9, 0}, {10, 0}, {11, 1}, {13, 1}, {15, 1}, {17, 1},
		{19, 2}, {23, 2}, {27, 2}, {31, 2}, {35, 3}, {43, 3}, {51, 3}, {59, 3}, {67, 4}, {83, 4}, {99, 4}, {115, 4},
		{131, 5}, {163, 5}, {195, 5}, {227, 5}, {258, 0},
	}
	offsetSpans = [...]span{
		{1, 0}, {2, 0}, {3, 0}, {4, 0}, {5, 1}, {7, 1}, {9, 2}, {13, 2}, {17, 3}, {25, 3}, {33, 4}, {49, 4},
		{65, 5}, {97, 5}, {129, 6}, {193, 6}, {257, 7}, {385, 7}, {513, 8}, {769, 8}, {1025, 9}, {1537, 9},
		{2049, 10}, {3073, 10}, {4097, 11}, {6145, 11}, {8193, 12}, {12289, 12}, {16385, 13}, {24577, 13},
	}
)

// read returns the value of a span that follows the code of found in next, and the bits that both take.
func (p span) read(found entry, next uint64) (value, length int) {
	return int(p.base) + int(next>>found.length()&(1<<(p.extra&15)-1)), found.length() + int(p.extra)
}

// expand decodes the symbols of a block.
func (s *Stream) expand(dst []byte, goal int) (valid bool) {
	for s.copyLiterals(dst, goal); s.Size < goal; s.copyLiterals(dst, goal) {
		next := peek(s.src, s.position)
		found := s.literals.find(next)
		switch symbol := found.symbol(); {
		case found == 0 || symbol > endOfBlock+len(lengthSpans):
			return false
		case symbol < endOfBlock:
			dst[s.Size] = byte(symbol)
			s.Size, s.position = s.Size+1, s.position+found.length()
			continue
		case symbol == endOfBlock:
			s.inBlock, s.position = false, s.position+found.length()
			return true
		}
		length, used := lengthSpans[found.symbol()-endOfBlock-1].read(found, next)
		next >>= used & 63
		found = s.offsets.find(next)
		if found == 0 || found.symbol() >= len(offsetSpans) {
			return false
		}
		offset, usedMore := offsetSpans[found.symbol()].read(found, next)
		if offset > s.Size {
			return false
		}
		repeat(dst[s.Size-offset:], offset, length)
		s.Size, s.position = s.Size+length, s.position+used+usedMore
	}
	return true
}

// copyLiterals decodes the literals with short codes that come next. It makes no call, so its state stays in registers.
func (s *Stream) copyLiterals(dst []byte, goal int) {
	const perWord = 57 / quickBits
	size, position := s.Size, s.position
words:
	for size < goal {
		next, room := peek(s.src, position), (*[perWord]byte)(dst[size:size+perWord])
		for i := range room {
			found := s.literals.quick[next%(1<<quickBits)]
			if !found.isLiteral() {
				size += i
				break words
			}
			room[i] = byte(found.symbol())
			next >>= found.length()
			position += found.length()
		}
		size += perWord
	}
	s.Size, s.position = size, position
}

// repeat continues the first offset bytes of data by length more. It may write up to a word beyond those.
func repeat(data []byte, offset, length int) {
	const word, long = 8, 64
	switch {
	case length > long:
		for end := offset + length; offset < end; offset *= 2 {
			copy(data[offset:end], data[:offset])
		}
	case offset >= word:
		for i := 0; i < length; i += word {
			binary.LittleEndian.PutUint64(data[offset+i:], binary.LittleEndian.Uint64(data[i:]))
		}
	default:
		ahead := data[offset : offset+length]
		for i := range ahead {
			ahead[i] = data[i]
		}
	}
}
