package jpeg

const (
	maxCodeBits = 16
	// Codes of up to quickBits are decoded with one look-up in a table.
	quickBits = 10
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
}

// newDecoder returns nil for a table that is missing or malformed.
func newDecoder(table string) *decoder {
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
	return d
}

// search takes bits that are no code as the symbol zero, as libjpeg does.
func (d *decoder) search(bits uint64) entry {
	for length := quickBits + 1; length <= maxCodeBits; length++ {
		if code := int(bits >> (64 - length)); code < d.limits[length] {
			return entry{d.symbols[code+d.offsets[length]], byte(length)}
		}
	}
	return entry{0, maxCodeBits + 1}
}

// bitReader reads the coded data of a scan. At a marker or at the end of the file, it goes on with zeros.
type bitReader struct {
	data string
	// The top count bits of bits are unread. Padding counts the zero bits that were added after the data ran out.
	bits           uint64
	count, padding int
}

// starved reports whether more has been read than there was.
func (r *bitReader) starved() bool { return r.count < r.padding }

// need makes sure of 32 bits, which is enough for a code and its number.
func (r *bitReader) need() {
	if r.count < 32 {
		r.fill()
	}
}

func (r *bitReader) fill() {
	if data := r.data; len(data) >= 4 {
		word := uint32(data[0])<<24 | uint32(data[1])<<16 | uint32(data[2])<<8 | uint32(data[3])
		if hasFF := (^word-0x01010101)&word&0x80808080 != 0; !hasFF {
			r.bits, r.count, r.data = r.bits|uint64(word)<<((32-r.count)&63), r.count+32, data[4:]
			return
		}
	}
	for ; r.count < 32; r.count += 8 {
		r.bits |= uint64(r.nextByte()) << (56 - r.count)
	}
}

func (r *bitReader) nextByte() (next byte) {
	if r.padding == 0 && r.data != "" {
		if next = r.data[0]; next != 0xff {
			r.data = r.data[1:]
			return next
		}
		for len(r.data) > 1 && r.data[1] == 0xff {
			r.data = r.data[1:]
		}
		if len(r.data) > 1 && r.data[1] == 0 { // The zero tells a byte of data from a marker.
			r.data = r.data[2:]
			return next
		}
	}
	r.padding += 8
	return 0
}

func (r *bitReader) symbol(d *decoder) int {
	r.need()
	found := d.quick[r.bits>>(64-quickBits)]
	if found.length == 0 {
		found = d.search(r.bits)
	}
	r.bits, r.count = r.bits<<(found.length&63), r.count-int(found.length)
	return int(found.symbol)
}

// take returns up to 15 bits that follow a symbol.
func (r *bitReader) take(count int) int {
	value := int(r.bits >> 1 >> ((63 - count) & 63))
	r.bits, r.count = r.bits<<(count&63), r.count-count
	return value
}

// number is take for a signed number, which is negative if its first bit is clear.
func (r *bitReader) number(size int) int {
	negative := int(int64(^r.bits) >> 63)
	return r.take(size) + negative&(1-1<<(size&63))
}

func (r *bitReader) bit() bool {
	r.need()
	return r.take(1) != 0
}
