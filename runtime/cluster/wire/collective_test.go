package wire

import (
	"bytes"
	"slices"
	"testing"

	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"libtfgo/proto/clusterpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

func inPieces(message []byte, size int) (pieces mem.BufferSlice) {
	for piece := range slices.Chunk(message, size) {
		pieces = append(pieces, mem.SliceBuffer(piece))
	}
	return pieces
}

func TestPulledJoinsAnyChunksAndSurvivesDamage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		chunks := rapid.SliceOf(rapid.SliceOf(rapid.Byte())).Draw(t, "chunks")
		want := slices.Concat(chunks...)
		extra := status.Must(proto.Marshal(&clusterpb.RecvBufRespExtra{TensorContent: chunks}))
		message := status.Must(proto.Marshal(&clusterpb.RecvBufResponse{
			NumBytes: 300, TransportOptions: &clusterpb.TransportOptions{TypeUrl: chunksTypeURL, Value: extra},
		}))
		pieces := inPieces(message, rapid.IntRange(1, 50).Draw(t, "piece"))
		exact, longer := Pulled{Into: make([]byte, len(want))}, Pulled{Into: make([]byte, len(want)+1)}
		if err := exact.UnmarshalWire(pieces); err != nil || !bytes.Equal(exact.Into, want) {
			t.Fatalf("got %v, %v", exact.Into, err)
		}
		if err := longer.UnmarshalWire(pieces); err != nil || longer.Size != len(want) || slices.Max(longer.Into) != 0 {
			t.Fatalf("a longer destination got %+v, %v", longer, err)
		}
		if err := new(Pulled).UnmarshalWire(inPieces(message[:len(message)-1], 7)); err == nil {
			t.Fatal("a cut message was accepted")
		}
		message[rapid.IntRange(0, len(message)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "damage")
		damaged := Pulled{Into: make([]byte, len(want))}
		err := damaged.UnmarshalWire(pieces)
		if err != nil && slices.ContainsFunc(damaged.Into, func(b byte) bool { return b != 0 }) {
			t.Fatalf("the destination was written before %v", err)
		}
	})
}

func TestPostedIsARecvBufResponseInTheChunksAskedFor(t *testing.T) {
	for _, size := range []int{0, 5, 4096, BulkBytes + 1} {
		data := make([]byte, size)
		for i := range data {
			data[i] = byte(i % 251)
		}
		owner := tensor.Vector(data...)
		defer owner.Release()
		for limit, length := range map[int]int{-1: size, 0: size, 1: 1, 200: 200, 4096: 4096, 1 << 30: size} {
			for _, lender := range []*tensor.Tensor{nil, owner} {
				posted, reply, extra := Posted{ChunkBytes: limit}, new(clusterpb.RecvBufResponse), new(clusterpb.RecvBufRespExtra)
				status.Check(posted.Hold(owner.Bytes(), lender))
				pieces := status.Must(posted.MarshalWire())
				status.Check(proto.Unmarshal(pieces.Materialize(), reply))
				status.Check(proto.Unmarshal(reply.TransportOptions.Value, extra))
				want := slices.Collect(slices.Chunk(data, max(length, 1)))
				pieces.Free()
				if reply.TransportOptions.TypeUrl != chunksTypeURL || !slices.EqualFunc(extra.TensorContent, want, bytes.Equal) {
					t.Errorf("with the limit %d, %d bytes came as %d chunks of %q",
						limit, size, len(extra.TensorContent), reply.TransportOptions.TypeUrl)
				}
			}
		}
	}
}
