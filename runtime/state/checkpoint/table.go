package checkpoint

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/golang/snappy"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/records"
)

// This file reads a LevelDB table from start to end. Goleveldb's reader is for files that it has written itself: it
// allocates whatever size a block claims, and panics on a malformed one whose checksum is right.

const (
	footerSize = 48
	tableMagic = "\x57\xfb\x80\x8b\x24\x75\x47\xdb"
	// A block is followed by its kind of compression and a checksum.
	trailerSize = 5
	// maxExpansion is more than Snappy can shrink a block (22 times), or shared prefixes its keys: writers spell out
	// every 16th key.
	maxExpansion = 32
)

var errMalformedBlock = errors.New("a block is malformed")

// walkTable visits the keys in order. They and the values are valid only during the call.
func walkTable(file []byte, visit func(key, value []byte) error) error {
	if len(file) < footerSize || !bytes.HasSuffix(file, []byte(tableMagic)) {
		return errors.New("its footer is cut off or wrong")
	}
	var footer [4]uint64 // The offset and size of a list of filters, and of the list of blocks.
	if _, ok := cutNumbers(file[len(file)-footerSize:], footer[:]); !ok {
		return errors.New("its footer is malformed")
	}
	list, err := readBlock(file, footer[2], footer[3])
	if err != nil {
		return err
	}
	var previous []byte
	inOrder := func(key, value []byte) error {
		if previous != nil && bytes.Compare(previous, key) >= 0 {
			return fmt.Errorf("the key %.100q is repeated or out of order", key)
		}
		previous = append([]byte{}, key...)
		return visit(key, value)
	}
	var readUpTo uint64
	return walkBlock(list, func(_, value []byte) error {
		var place [2]uint64
		if _, ok := cutNumbers(value, place[:]); !ok || place[0] < readUpTo {
			return errors.New("its list of blocks is wrong")
		}
		block, err := readBlock(file, place[0], place[1])
		if err != nil {
			return err
		}
		readUpTo = place[0] + place[1] + trailerSize
		return walkBlock(block, inOrder)
	})
}

// cutNumbers fills numbers with the varints at the start of data.
func cutNumbers(data []byte, numbers []uint64) (rest []byte, ok bool) {
	for i := range numbers {
		var used int
		numbers[i], used = binary.Uvarint(data)
		if used <= 0 {
			return nil, false
		}
		data = data[used:]
	}
	return data, true
}

func readBlock(file []byte, offset, size uint64) ([]byte, error) {
	if length := uint64(len(file)); offset > length || size > length || offset+size+trailerSize > length {
		return nil, fmt.Errorf("a block of %d bytes at offset %d lies outside its %d bytes", size, offset, length)
	}
	stored := file[offset:]
	if records.Checksum(stored[:size+1]) != binary.LittleEndian.Uint32(stored[size+1:]) {
		return nil, fmt.Errorf("the block at offset %d does not match its checksum", offset)
	}
	const uncompressed, withSnappy = 0, 1
	switch block, compression := stored[:size], stored[size]; compression {
	case uncompressed:
		return block, nil
	case withSnappy:
		claimed, err := snappy.DecodedLen(block)
		if err != nil || claimed > maxExpansion*len(block) {
			return nil, fmt.Errorf("the compressed block at offset %d claims more than its %d bytes can hold", offset, size)
		}
		if err := buffer.Check(claimed, 1); err != nil {
			return nil, err
		}
		return snappy.Decode(nil, block)
	default:
		return nil, fmt.Errorf("the block at offset %d has the unknown compression %d", offset, compression)
	}
}

// walkBlock visits the records of a block. They are followed by the offsets of some, for searching, and by the number
// of those.
func walkBlock(block []byte, visit func(key, value []byte) error) error {
	if len(block) < 4 {
		return errMalformedBlock
	}
	end := len(block) - 4 - 4*int(binary.LittleEndian.Uint32(block[len(block)-4:]))
	if end < 0 {
		return errMalformedBlock
	}
	var key []byte
	for records, keyBytes := block[:end], 0; len(records) > 0; {
		var sizes [3]uint64
		rest, ok := cutNumbers(records, sizes[:])
		shared, own, valueSize := sizes[0], sizes[1], sizes[2]
		if !ok || shared > uint64(len(key)) || own > uint64(len(rest)) || valueSize > uint64(len(rest))-own {
			return errMalformedBlock
		}
		key, records = append(key[:shared], rest[:own]...), rest[own+valueSize:]
		keyBytes += len(key)
		if keyBytes > maxExpansion*len(block) {
			return fmt.Errorf("the keys of a block are more than %d times as long as the block", maxExpansion)
		}
		if err := visit(key, rest[own:][:valueSize]); err != nil {
			return err
		}
	}
	return nil
}
