// Package checkpoint reads and writes tensor bundles, the format of TensorFlow's checkpoints.
//
// A bundle is named by a prefix. PREFIX.index is a LevelDB table that maps "" to a header and each tensor's name to
// its dtype, shape, checksum and place in one of the files PREFIX.data-SSSSS-of-NNNNN.
package checkpoint

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/syndtr/goleveldb/leveldb/opt"
	"github.com/syndtr/goleveldb/leveldb/storage"
	"github.com/syndtr/goleveldb/leveldb/table"
	"google.golang.org/protobuf/proto"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/fileio"
	"libtfgo/runtime/status"
)

const (
	formatVersion  = 1
	indexBlockSize = 256 << 10
	footerSize     = 48
)

func indexPath(prefix string) string { return prefix + ".index" }

func dataPath(prefix string, shard, shards int32) string {
	return fmt.Sprintf("%s.data-%05d-of-%05d", prefix, shard, shards)
}

// index is the contents of an index file.
type index struct {
	shards  int32
	entries map[string]*tfpb.BundleEntryProto
}

func readIndex(access *fileio.Access, prefix string) (*index, error) {
	path := indexPath(prefix)
	data, err := access.Read(path)
	if err != nil {
		return nil, err
	}
	var header *tfpb.BundleHeaderProto
	entries := map[string]*tfpb.BundleEntryProto{}
	err = walkTable(data, func(key, value []byte) error {
		if len(key) == 0 {
			header = &tfpb.BundleHeaderProto{}
			return proto.Unmarshal(value, header)
		}
		entry := &tfpb.BundleEntryProto{}
		entries[string(key)] = entry
		return proto.Unmarshal(value, entry)
	})
	switch version := header.GetVersion(); {
	case err != nil:
		return nil, status.Errorf(status.DataLoss, "%s is damaged, or is not the index of a checkpoint: %v", path, err)
	case header == nil:
		return nil, status.Errorf(status.DataLoss, "%s is not the index of a checkpoint: it has no header", path)
	case version.GetMinConsumer() > formatVersion:
		return nil, status.Invalidf("%s needs a reader of format %d, and this one knows format %d", path, version.GetMinConsumer(), formatVersion)
	case header.Endianness != tfpb.BundleHeaderProto_LITTLE:
		return nil, status.Unimplementedf("%s was written on a big-endian machine", path)
	}
	return &index{header.NumShards, entries}, nil
}

func walkTable(data []byte, visit func(key, value []byte) error) (err error) {
	defer func() {
		if recover() != nil { // The table reader trusts the lengths inside a block whose checksum is right.
			err = errors.New("a block is malformed")
		}
	}()
	if err := checkBlockBounds(data); err != nil {
		return err
	}
	options := &opt.Options{Strict: opt.StrictAll}
	reader, err := table.NewReader(bytes.NewReader(data), int64(len(data)), storage.FileDesc{}, nil, nil, options)
	if err != nil {
		return err
	}
	defer reader.Release()
	cursor := reader.NewIterator(nil, nil)
	defer cursor.Release()
	for cursor.Next() {
		if err := visit(cursor.Key(), cursor.Value()); err != nil {
			return err
		}
	}
	return cursor.Error()
}

// checkBlockBounds checks that every block lies within the table, because the table reader allocates a block before
// it looks. The footer locates two blocks, and the second of those locates the rest.
func checkBlockBounds(data []byte) error {
	if len(data) < footerSize {
		return errors.New("it is too short")
	}
	intact := true
	number := func(from *[]byte) int {
		value, used := binary.Uvarint(*from)
		if used <= 0 || value > uint64(len(data)) {
			intact = false
			return 0
		}
		*from = (*from)[used:]
		return int(value)
	}
	block := func(from *[]byte) []byte {
		if offset, size := number(from), number(from); intact && offset+size < len(data) {
			return data[offset : offset+size+1]
		}
		intact = false
		return nil
	}
	footer := data[len(data)-footerSize:]
	block(&footer)
	list := block(&footer)
	if !intact {
		return errors.New("its footer is cut off or wrong")
	}
	list, compression := list[:len(list)-1], list[len(list)-1]
	restarts := int(binary.LittleEndian.Uint32(list[len(list)-4:]))
	for list = list[:len(list)-4*(restarts+1)]; compression == 0 && intact && len(list) > 0; {
		_, keySize, valueSize := number(&list), number(&list), number(&list)
		place := list[keySize:][:valueSize]
		block(&place)
		list = list[keySize+valueSize:]
	}
	if !intact || compression != 0 {
		return errors.New("its list of blocks is wrong")
	}
	return nil
}

// draftIndex writes an index beside its final place, and returns the name of the file.
func draftIndex(access *fileio.Access, prefix string, shards int32, entries map[string]*tfpb.BundleEntryProto) (string, error) {
	return access.Draft(indexPath(prefix), func(file *os.File) error {
		writer := table.NewWriter(file, &opt.Options{Compression: opt.NoCompression, BlockSize: indexBlockSize})
		add := func(key string, message proto.Message) {
			status.Check(writer.Append([]byte(key), status.Must(proto.Marshal(message))))
		}
		add("", &tfpb.BundleHeaderProto{NumShards: shards, Version: &tfpb.VersionDef{Producer: formatVersion}})
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			add(key, entries[key])
		}
		return writer.Close()
	})
}
