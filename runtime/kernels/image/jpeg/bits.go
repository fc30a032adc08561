package jpeg

import (
	"encoding/binary"
	"slices"
	"strings"
)

// wordBytes is how much is read or written at once.
const wordBytes = 8

// bitReader reads the coded data between two markers, and then goes on with zeros.
type bitReader struct {
	// data ends with a word of zeros.
	data []byte
	// position counts bits.
	position int
}

// load takes the data up to the first marker, and returns the rest. The reader must have room for that and a word.
func (r *bitReader) load(file string) (rest string) {
	data := r.data[:0]
	for {
		plain, after, _ := strings.Cut(file, "\xff")
		data, rest = append(data, plain...), file[len(plain):]
		for strings.HasPrefix(after, "\xff") {
			after = after[1:]
		}
		after, isData := strings.CutPrefix(after, "\x00") // The zero tells data from a marker.
		if !isData {
			r.data, r.position = binary.BigEndian.AppendUint64(data, 0), 0
			return rest
		}
		data, file = append(data, 0xff), after
	}
}

// starved reports whether more has been read than there was.
func (r *bitReader) starved() bool { return r.position > 8*(len(r.data)-wordBytes) }

// peek returns at least 57 of the next bits, from the top down.
func (r *bitReader) peek() uint64 {
	at := min(r.position>>3, len(r.data)-wordBytes)
	return binary.BigEndian.Uint64(r.data[at:at+wordBytes]) << (r.position & 7)
}

func (r *bitReader) symbol(d *decoder) int {
	found := d.find(r.peek())
	r.position += int(found.length)
	return int(found.symbol)
}

// take returns up to 15 bits.
func (r *bitReader) take(count int) int {
	value := int(r.peek() >> 1 >> ((63 - count) & 63))
	r.position += count
	return value
}

// number is take for a signed number.
func (r *bitReader) number(size int) int {
	value := leadingNumber(r.peek(), size)
	r.position += size
	return value
}

// leadingNumber returns the number in the top size bits, which is negative if the first of them is clear.
func leadingNumber(bits uint64, size int) int {
	negative := int(int64(^bits) >> 63)
	return int(bits>>1>>((63-size)&63)) + negative&(1-1<<(size&63))
}

// bitWriter collects coded data. The zero value is ready.
type bitWriter struct {
	// data has size whole bytes, and then the low count bits of pending, which are fewer than 8.
	data    []byte
	size    int
	pending uint64
	count   int
}

// reserve makes room to write so many bytes.
func (w *bitWriter) reserve(bytes int) {
	if len(w.data)-w.size < bytes+wordBytes {
		w.data = slices.Grow(w.data, len(w.data)+bytes+wordBytes)
		w.data = w.data[:cap(w.data)]
	}
}

// write adds up to 56 bits. It stores a word each time, since a test for a full one would often be mispredicted.
func (w *bitWriter) write(value uint64, count int) {
	pending, total := w.pending<<(count&63)|value, w.count+count
	binary.BigEndian.PutUint64(w.data[w.size:], pending<<(-total&63))
	w.pending, w.size, w.count = pending, w.size+total>>3, total&7
}

// join adds all that another writer has.
func (w *bitWriter) join(other *bitWriter) {
	const step = wordBytes - 1
	w.reserve(other.size + 1)
	rest := other.data[:other.size]
	for ; len(rest) >= wordBytes; rest = rest[step:] {
		w.write(binary.BigEndian.Uint64(rest)>>8, 8*step)
	}
	for _, next := range rest {
		w.write(uint64(next), 8)
	}
	w.write(other.pending&(1<<other.count-1), other.count)
}

// code is up to 28 bits.
type code struct{ bits, length uint32 }

// writePairs adds an even number of codes.
func (w *bitWriter) writePairs(codes []code) {
	data, size, pending, count := w.data, w.size, w.pending, uint32(w.count)
	for ; len(codes) >= 2; codes = codes[2:] {
		length := codes[0].length + codes[1].length
		pending = pending<<(length&63) | uint64(codes[0].bits)<<(codes[1].length&63) | uint64(codes[1].bits)
		count += length
		binary.BigEndian.PutUint64(data[size:], pending<<(-count&63))
		size, count = size+int(count>>3), count&7
	}
	w.size, w.pending, w.count = size, pending, int(count)
}
