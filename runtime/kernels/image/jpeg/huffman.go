package jpeg

const (
	maxCodeBits = 16
	// Codes of up to quickBits are decoded with one look-up in a table.
	quickBits = 10
	// So are whole coefficients of up to wholeBits.
	wholeBits = 11
)

// eachCode visits the codes of a table as it is written. It reports whether they fit in their lengths.
func eachCode(table string, visit func(symbol byte, code, length int)) bool {
	symbols, code := table[maxCodeBits:], 0
	for length := 1; length <= maxCodeBits; length, code = length+1, code<<1 {
		count := int(table[length-1])
		if code+count > 1<<length {
			return false
		}
		for _, symbol := range []byte(symbols[:count]) {
			visit(symbol, code, length)
			code++
		}
		symbols = symbols[count:]
	}
	return true
}

type entry struct{ symbol, length byte }

// decoder finds the symbol at the start of some bits.
type decoder struct {
	quick [1 << quickBits]entry
	// The codes of a length are those below its limit, and code+offset is the place of one in symbols.
	limits, offsets [maxCodeBits + 1]int
	symbols         string
	// whole is only set for the AC coefficients of a sequential scan.
	whole *coefficientTable
}

// newDecoder returns nil for a table that is missing or malformed.
func newDecoder(table string, sequentialAC bool) *decoder {
	if table == "" {
		return nil
	}
	d, place := &decoder{symbols: table[maxCodeBits:]}, 0
	valid := eachCode(table, func(symbol byte, code, length int) {
		d.limits[length], d.offsets[length] = code+1, place-code
		place++
		if length <= quickBits {
			spare := quickBits - length
			for i := range 1 << spare {
				d.quick[code<<spare+i] = entry{symbol, byte(length)}
			}
		}
	})
	if !valid {
		return nil
	}
	if sequentialAC {
		d.whole = newCoefficientTable(table)
	}
	return d
}

// find takes bits that are no code as the symbol zero, as libjpeg does.
func (d *decoder) find(bits uint64) entry {
	if found := d.quick[bits>>(64-quickBits)]; found.length > 0 {
		return found
	}
	for length := quickBits + 1; length <= maxCodeBits; length++ {
		if code := int(bits >> (64 - length)); code < d.limits[length] {
			return entry{d.symbols[code+d.offsets[length]], byte(length)}
		}
	}
	return entry{0, maxCodeBits + 1}
}

// coefficient is a symbol of a sequential scan together with the number that follows it. The end of a block is a zero
// after more zeros than a block has.
type coefficient struct {
	length, zeros byte
	value         int16
}

// coefficientOf reads the number of a symbol from the bits that follow its code.
func coefficientOf(found entry, following uint64) coefficient {
	zeros, size := found.symbol>>4, found.symbol&15
	if size == 0 && zeros < 15 {
		zeros = byte(len(block{}))
	}
	return coefficient{found.length + size, zeros, int16(leadingNumber(following, int(size)))}
}

// coefficientTable is indexed by the next bits. An entry is zero if they do not hold all of a coefficient.
type coefficientTable [1 << wholeBits]coefficient

func newCoefficientTable(table string) *coefficientTable {
	whole := new(coefficientTable)
	eachCode(table, func(symbol byte, code, length int) {
		size := int(symbol & 15)
		spare := wholeBits - length - size
		for number := 0; spare >= 0 && number < 1<<size; number++ {
			found := coefficientOf(entry{symbol, byte(length)}, uint64(number)<<(64-size))
			for i := range 1 << spare {
				whole[(code<<size|number)<<spare|i] = found
			}
		}
	})
	return whole
}
