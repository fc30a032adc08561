// Package records reads and writes the TFRecord format, which data sets, event files and warm-up requests share. A
// record is a length of eight bytes and then the data, each followed by its checksum.
package records

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"slices"
)

const (
	lengthBytes   = 8
	checksumBytes = 4
	headerBytes   = lengthBytes + checksumBytes
)

// Mask returns the form in which TensorFlow's files store a CRC-32C.
func Mask(crc uint32) uint32 { return bits.RotateLeft32(crc, -15) + 0xa282ead8 }

// Checksum returns the masked CRC-32C of data.
func Checksum(data []byte) uint32 {
	return Mask(crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)))
}

// Append appends a record that holds data to file.
func Append(file, data []byte) []byte {
	file = slices.Grow(file, headerBytes+len(data)+checksumBytes)
	file = binary.LittleEndian.AppendUint64(file, uint64(len(data)))
	file = binary.LittleEndian.AppendUint32(file, Checksum(file[len(file)-lengthBytes:]))
	return binary.LittleEndian.AppendUint32(append(file, data...), Checksum(data))
}
