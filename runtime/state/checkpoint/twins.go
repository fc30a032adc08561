package checkpoint

import (
	"bytes"
	"sync/atomic"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// Keras 3 stores each weight of an exported model twice. This file finds such twins, so that memory holds one.

// likelyTwins returns for each request the first one whose entry has the same dtype, shape and checksum.
func (r *reader) likelyTwins(requests []Request) []int {
	type likeness struct {
		dtype tensor.DType
		shape string
		sum   uint32
	}
	twins, first := make([]int, len(requests)), map[likeness]int{}
	for i, request := range requests {
		twins[i] = i
		entry := r.entries[request.Name]
		shape, err := tensor.ShapeFromProto(entry.GetShape())
		if err != nil || entry.GetSize() == 0 || request.Slice != nil || len(entry.Slices) > 0 ||
			request.DType != tensor.DType(entry.Dtype) || !request.DType.Is(tensor.Plain) {
			continue
		}
		key := likeness{request.DType, shape.String(), entry.Crc32C}
		if earlier, found := first[key]; found {
			twins[i] = earlier
		} else {
			first[key] = i
		}
	}
	return twins
}

// holds reports whether the stored bytes of an entry equal want.
func (r *reader) holds(team parallel.Team, entry *tfpb.BundleEntryProto, want []byte) bool {
	file, done := r.open(entry.ShardId)
	defer done() //nolint:errcheck // Closing what was only read loses nothing.
	if entry.Size != int64(len(want)) || entry.Offset < 0 || entry.Size > file.Size-entry.Offset {
		return false
	}
	const piece = chunkSize / 4 // It stays in the cache beside what it is compared with.
	var differs atomic.Bool
	team.Tasks((len(want)+piece-1)/piece, func(_, i int) {
		expected := want[i*piece : min((i+1)*piece, len(want))]
		stored := buffer.NewScratch[byte](len(expected))
		defer stored.Free()
		status.Check(file.Fill(stored.Data, entry.Offset+int64(i)*piece))
		if !bytes.Equal(stored.Data, expected) {
			differs.Store(true)
		}
	})
	return !differs.Load()
}
