// Package checkpoint reads and writes tensor bundles, the format of TensorFlow's checkpoints.
//
// A bundle is named by a prefix. PREFIX.index is a LevelDB table that maps "" to a header and each tensor's name to
// its dtype, shape, checksum and place in one of the files PREFIX.data-SSSSS-of-NNNNN.
package checkpoint

import (
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"slices"

	"github.com/syndtr/goleveldb/leveldb/opt"
	"github.com/syndtr/goleveldb/leveldb/table"
	"google.golang.org/protobuf/proto"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/status"
)

const (
	formatVersion  = 1
	indexBlockSize = 256 << 10
)

func indexPath(prefix string) string { return prefix + ".index" }

func dataPath(prefix string, shard, shards int32) string {
	return fmt.Sprintf("%s.data-%05d-of-%05d", prefix, shard, shards)
}

// index is the contents of an index file.
type index struct {
	shards  int32
	entries map[string]*tfpb.BundleEntryProto
	// sum is the checksum of the file, which shows whether the bundle has been saved again.
	sum uint32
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
		return nil, status.Invalidf("%s needs a reader of format %d, and this one knows format %d",
			path, version.GetMinConsumer(), formatVersion)
	case header.Endianness != tfpb.BundleHeaderProto_LITTLE:
		return nil, status.Unimplementedf("%s was written on a big-endian machine", path)
	}
	return &index{header.NumShards, entries, crc32.ChecksumIEEE(data)}, nil
}

// draftIndex writes an index beside its final place.
func draftIndex(access *fileio.Access, prefix string, shards int32, entries entries) (*fileio.Draft, error) {
	return access.Draft(indexPath(prefix), func(file *os.File) (err error) {
		defer status.Catch(&err)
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
