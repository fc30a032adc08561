package checkpoint

import (
	"hash/crc32"

	"libtfgo/runtime/base/records"
)

// checksum is a running CRC-32C.
type checksum uint32

func (c *checksum) add(data []byte) {
	*c = checksum(crc32.Update(uint32(*c), crc32.MakeTable(crc32.Castagnoli), data))
}

// masked returns the form that is stored.
func (c checksum) masked() uint32 { return records.Mask(uint32(c)) }

// join extends c by a run of size bytes whose checksum was computed apart. That takes multiplying c by x^(8*size).
func (c *checksum) join(run checksum, size int) {
	const xToThe8 = 1 << (31 - 8)
	for power := checksum(xToThe8); size > 0; size, power = size>>1, power.times(power) {
		if size&1 != 0 {
			*c = c.times(power)
		}
	}
	*c ^= run
}

// times multiplies polynomials modulo that of the CRC. The highest bit is the constant term.
func (c checksum) times(other checksum) (product checksum) {
	for ; c != 0; c, other = c<<1, other>>1^other&1*crc32.Castagnoli {
		product ^= c >> 31 * other
	}
	return product
}
