package checkpoint

import (
	"bytes"
	"encoding/binary"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/golang/snappy"
	"github.com/syndtr/goleveldb/leveldb/opt"
	"github.com/syndtr/goleveldb/leveldb/table"
	"google.golang.org/protobuf/proto"

	"libtfgo/internal/fuzztest"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/records"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	_ "libtfgo/runtime/kernels/list" // It has the variants.
	. "libtfgo/runtime/op/optest"
)

// reseal puts the checksums of an entry right, as far as its bytes can be made sense of.
func reseal(entry *tfpb.BundleEntryProto, file []byte) {
	if entry.Offset < 0 || entry.Size < 0 || entry.Size > int64(len(file))-entry.Offset {
		return
	}
	d := decoder{data: file[entry.Offset:][:entry.Size]}
	seal := func() {
		d.require(len(d.data) >= 4)
		binary.LittleEndian.PutUint32(d.data, d.sum.masked())
		d.checksum()
	}
	_ = status.Try(func() {
		count := status.Must(tensor.ShapeFromProto(entry.Shape)).Count()
		switch tensor.DType(entry.Dtype) {
		case tensor.String:
			for range count {
				d.length(false)
			}
			seal()
		case tensor.Variant:
			for range count {
				d.bytes(d.length(true))
				seal()
			}
		}
		d.bytes(len(d.data))
	})
	entry.Crc32C = d.sum.masked()
}

// FuzzCheckpoint edits the entries and the data of a bundle, and restores each tensor as the index describes it.
func FuzzCheckpoint(f *testing.F) {
	optional := Run(f, NewEnv(), "OptionalFromValue", nil, List{Floats(1, 2), tensor.Scalar("tea")})[0]
	items := append(sample(), Item{"twin", Floats(1, -2, 0.5), nil}, Item{"optional", optional, nil},
		Item{"halves", tensor.Vector("a", "b"), slice("4 0,2")}, Item{"halves", tensor.Vector("c", "d"), slice("4 2,2")})
	prefix := filepath.Join(f.TempDir(), "ckpt")
	status.Check(Save(team, fileio.Anywhere, prefix, items))
	original := status.Must(readIndex(fileio.Anywhere, prefix)).entries
	file := status.Must(os.ReadFile(dataPath(prefix, 0, 1)))
	keys := slices.Sorted(maps.Keys(original))
	fuzztest.AddScripts(f, 1)
	f.Fuzz(func(t *testing.T, script []byte) {
		all, data := entries{}, slices.Clone(file)
		for key, entry := range original {
			all[key] = proto.CloneOf(entry)
		}
		_, edits := fuzztest.Script(script, 1)
		for _, random := range edits {
			entry := all[fuzztest.Pick(random, keys)]
			start, end := entry.Offset, entry.Offset+entry.Size
			if random.IntN(3) > 0 {
				fuzztest.Edit(random, entry)
			} else if 0 <= start && start <= end && end <= int64(len(data)) {
				edited := fuzztest.Bytes(random, data[start:end])
				entry.Offset, entry.Size, data = int64(len(data)), int64(len(edited)), append(data, edited...)
			}
		}
		var requests []Request
		for _, key := range keys {
			reseal(all[key], data)
			requests = append(requests, Request{Name: key, DType: tensor.DType(all[key].Dtype)})
		}
		status.Check(os.WriteFile(dataPath(prefix, 0, 1), data, 0o600))
		status.Check(os.Rename(status.Must(draftIndex(fileio.Anywhere, prefix, 1, all)).Name, indexPath(prefix)))
		fuzztest.Watch(t)
		batches := append(slices.Collect(slices.Chunk(requests, 1)),
			[]Request{{"parts", tensor.Float32, slice("9000 3 101,1:1,2")}},
			[]Request{{"bias", tensor.Float32, nil}, {"twin", tensor.Float32, nil}})
		for _, batch := range batches {
			results, err := Restore(team, fileio.Anywhere, prefix, batch)
			// Only a variant may stand for more elements than it stores.
			if fuzztest.Refused(t, err) && status.CodeOf(err) == status.ResourceExhausted && batch[0].DType != tensor.Variant {
				t.Errorf("a file of %d bytes has asked for much memory: %v", len(data), err)
			}
			tensor.ReleaseAll(results)
		}
	})
}

// tableOf returns a table of blocks and their list, each of which ends with its compression and gets its checksum here.
func tableOf(list []byte, blocks ...[]byte) (file []byte) {
	var footer []byte
	for i, block := range append(blocks, []byte{0, 0, 0, 0, 1, 0, 0, 0, 0}, list) {
		if i >= len(blocks) {
			footer = append(footer, placeOf(len(file), block)...)
		}
		file = binary.LittleEndian.AppendUint32(append(file, block...), records.Checksum(block))
	}
	return slices.Concat(file, footer, make([]byte, footerSize-8-len(footer)), []byte(tableMagic))
}

func placeOf(offset int, block []byte) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(nil, uint64(offset)), uint64(len(block)-1))
}

// record returns one key and value of a block. The key starts with so many bytes of the one before.
func record(shared int, key string, value []byte) (data []byte) {
	for _, size := range []int{shared, len(key), len(value)} {
		data = binary.AppendUvarint(data, uint64(size))
	}
	return slices.Concat(data, []byte(key), value)
}

func blockOf(records ...[]byte) []byte {
	return append(slices.Concat(records...), 0, 0, 0, 0, 1, 0, 0, 0, 0)
}

func compressed(block []byte) []byte { return append(snappy.Encode(nil, block[:len(block)-1]), 1) }

func listOf(block []byte) []byte { return blockOf(record(0, "z", placeOf(0, block))) }

func pairsOf(file []byte) (pairs [][]byte, err error) {
	err = walkTable(file, func(key, value []byte) error {
		pairs = append(pairs, slices.Clone(key), slices.Clone(value))
		return nil
	})
	return pairs, err
}

// FuzzIndexTable reads tables whose checksums are right. What one holds must also be read from LevelDB's writing of it.
func FuzzIndexTable(f *testing.F) {
	block := blockOf(record(0, "", []byte("header")), record(0, "bias", []byte("one one one one")), record(2, "g", nil))
	for _, block := range [][]byte{block, compressed(block)} {
		f.Add(block, []byte{})
		f.Add(block, listOf(block))
		f.Add(block, compressed(listOf(block)))
	}
	f.Fuzz(func(t *testing.T, block, list []byte) {
		if len(list) == 0 {
			list = listOf(block)
		}
		fuzztest.Watch(t)
		pairs, err := pairsOf(tableOf(list, block))
		if err != nil {
			return
		}
		var file bytes.Buffer
		writer := table.NewWriter(&file, &opt.Options{Compression: opt.SnappyCompression, BlockSize: 32})
		for pair := range slices.Chunk(pairs, 2) {
			status.Check(writer.Append(pair[0], pair[1]))
		}
		status.Check(writer.Close())
		if again, err := pairsOf(file.Bytes()); err != nil || !slices.EqualFunc(again, pairs, bytes.Equal) {
			t.Errorf("%q is written and read as %q, %v", pairs, again, err)
		}
	})
}
