package mlir

import (
	"bytes"
	"fmt"
	"math"
	"math/bits"

	"libtfgo/runtime/base/status"
)

// Cursor reads a part of a file from left to right. Its methods throw INVALID_ARGUMENT if that part is damaged.
type Cursor struct {
	file    *File
	at, end int
}

// Damaged throws the error for a fault at the cursor.
func (c *Cursor) Damaged(format string, args ...any) {
	status.Refusef("the module is damaged or cut off at byte %d of %d: %s",
		c.at, len(c.file.data), fmt.Sprintf(format, args...))
}

// AtEnd reports whether all has been read.
func (c *Cursor) AtEnd() bool { return c.at == c.end }

// part returns a cursor for the next bytes, and moves past them.
func (c *Cursor) part(size uint64) Cursor {
	if size > uint64(c.end-c.at) {
		c.Damaged("%d bytes are needed, and %d are left", size, c.end-c.at)
	}
	start := c.at
	c.at += int(size)
	return Cursor{c.file, start, c.at}
}

func (c *Cursor) bytes(size uint64) []byte {
	part := c.part(size)
	return c.file.data[part.at:part.end:part.end]
}

// Byte reads one byte.
func (c *Cursor) Byte() byte { return c.bytes(1)[0] }

// Uint reads a varint. The zero bits at the low end of its first byte count the bytes that follow.
func (c *Cursor) Uint() uint64 {
	first := c.Byte()
	more := bits.TrailingZeros8(first)
	var rest uint64
	for i, b := range c.bytes(uint64(more)) {
		rest |= uint64(b) << (8 * i)
	}
	if first == 0 {
		return rest
	}
	return uint64(first)>>(more+1) | rest<<(7-more)
}

// Int reads a zigzag varint.
func (c *Cursor) Int() int64 {
	zigzag := c.Uint()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

// flagged reads a varint whose lowest bit is a flag.
func (c *Cursor) flagged() (uint64, bool) {
	both := c.Uint()
	return both >> 1, both&1 != 0
}

// Count reads the length of a list, whose items take a byte each at least.
func (c *Cursor) Count() int { return c.fitting(c.Uint()) }

func (c *Cursor) fitting(count uint64) int {
	if count > uint64(c.end-c.at) {
		c.Damaged("a list of %d items cannot fit into the %d bytes that are left", count, c.end-c.at)
	}
	return int(count)
}

// Blob reads bytes that have their length before them. They are a part of the file.
func (c *Cursor) Blob() []byte { return c.bytes(c.Uint()) }

// terminated reads a string that ends in a zero byte.
func (c *Cursor) terminated() string {
	length := bytes.IndexByte(c.file.data[c.at:c.end], 0)
	if length < 0 {
		c.Damaged("a string has no end")
	}
	return string(c.bytes(uint64(length) + 1)[:length])
}

// item returns the element of one of the file's tables.
func item[T any](c *Cursor, kind string, table []T, index uint64) *T {
	if index >= uint64(len(table)) {
		c.Damaged("there is no %s %d among %d", kind, index, len(table))
	}
	return &table[index]
}

// Text reads the index of a string.
func (c *Cursor) Text() string { return c.textAt(c.Uint()) }

func (c *Cursor) textAt(index uint64) string { return *item(c, "string", c.file.strings, index) }

// Attribute reads the index of an attribute.
func (c *Cursor) Attribute() *Entry { return item(c, "attribute", c.file.attributes, c.Uint()) }

// Type reads the index of a type.
func (c *Cursor) Type() *Entry { return item(c, "type", c.file.types, c.Uint()) }

// section reads the header of a section, and moves past its contents.
func (c *Cursor) section() (id int, contents Cursor) {
	const isAligned = 0x80
	header, size := c.Byte(), c.Uint()
	if header&isAligned != 0 {
		alignment := c.Uint()
		if bits.OnesCount64(alignment) != 1 || alignment > math.MaxInt32 {
			c.Damaged("a section has the alignment %d", alignment)
		}
		c.part(-uint64(c.at) & (alignment - 1))
	}
	return int(header &^ isAligned), c.part(size)
}
