package inflate

import "math/bits"

const (
	maxCodeBits = 15
	// Codes of up to quickBits are decoded with one look-up in a table.
	quickBits  = 11
	maxSymbols = 288
	endOfBlock = 256
)

// entry is a symbol above the length of its code, which takes 4 bits. It is zero for no code.
type entry uint16

func (e entry) length() int { return int(e & 15) }
func (e entry) symbol() int { return int(e >> 4) }

// isLiteral is false for a zero entry too.
func (e entry) isLiteral() bool { return e-1 < endOfBlock<<4-1 }

// code is a canonical Huffman code.
type code struct {
	quick [1 << quickBits]entry
	// counts says how many codes have each length, and symbols lists them in the order of their codes.
	counts  [maxCodeBits + 1]int
	symbols [maxSymbols]uint16
}

// set takes the length of each symbol's code. It reports whether there are enough codes of those lengths.
func (c *code) set(lengths []byte) bool {
	clear(c.counts[:])
	for _, length := range lengths {
		c.counts[length]++
	}
	var places [maxCodeBits + 2]int
	for length := 1; length <= maxCodeBits; length++ {
		places[length+1] = places[length] + c.counts[length]
	}
	for symbol, length := range lengths {
		if length > 0 {
			c.symbols[places[length]] = uint16(symbol)
			places[length]++
		}
	}
	c.quick[0] = 0
	for length, next, place := 1, 0, 0; length <= maxCodeBits; length, next = length+1, next<<1 {
		end := next + c.counts[length]
		if end > 1<<length {
			return false
		}
		if length <= quickBits {
			copy(c.quick[1<<(length-1):], c.quick[:1<<(length-1)]) // A shorter code fits whatever bit follows it.
			for ; next < end; next, place = next+1, place+1 {
				c.quick[bits.Reverse16(uint16(next))>>(16-length)] = entry(c.symbols[place])<<4 | entry(length)
			}
		}
		next = end
	}
	return true
}

// find returns the symbol in the lowest bits of next.
func (c *code) find(next uint64) entry {
	if found := c.quick[next%(1<<quickBits)]; found != 0 {
		return found
	}
	return c.search(next)
}

func (c *code) search(next uint64) entry {
	// Rank is the place of the bits so far among the codes of their length.
	for length, rank, place := 1, 0, 0; length <= maxCodeBits; length, next = length+1, next>>1 {
		rank = rank<<1 | int(next&1)
		if rank < c.counts[length] {
			return entry(c.symbols[place+rank])<<4 | entry(length)
		}
		rank, place = rank-c.counts[length], place+c.counts[length]
	}
	return 0
}
