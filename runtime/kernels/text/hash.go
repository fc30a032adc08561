package text

import (
	"encoding/binary"

	"github.com/dchest/siphash"
	"github.com/dgryski/go-farm"

	"libtfgo/internal/murmur"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/textual"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "StringToHashBucket", New: func(a *op.Attrs) op.Kernel { return bucketing(a, murmur.Hash64) }},
		op.Def{Name: "StringToHashBucketFast", New: func(a *op.Attrs) op.Kernel { return bucketing(a, farm.Fingerprint64) }},
		op.Def{Name: "StringToHashBucketStrong", New: newStrongBuckets},
		op.Def{Name: "Fingerprint", New: op.Fixed(shapeOfFingerprint, runFingerprint)},
	)
}

func bucketing(a *op.Attrs, hash func([]byte) uint64) op.Kernel {
	buckets := uint64(a.Int("num_buckets"))
	return op.Kernel{Shape: op.ShapeUnchanged, Run: func(c *op.Call) {
		in, out := op.In[string](c, 0), op.Out[uint64](c, 0)
		divisor := prim.NewDivisor(buckets)
		c.Team().For(len(out), grainFor(in, lightByte), func(start, end int) {
			for i := start; i < end; i++ {
				out[i] = divisor.Remainder(hash(textual.Bytes(in[i])))
			}
		})
	}}
}

func newStrongBuckets(a *op.Attrs) op.Kernel {
	key := a.Ints("key")
	if len(key) != 2 {
		status.Refusef("key must have 2 elements, got %v", key)
	}
	return bucketing(a, func(data []byte) uint64 { return siphash.Hash(uint64(key[0]), uint64(key[1]), data) })
}

const fingerprintSize = 8

func shapeOfFingerprint(s *op.Shapes) {
	s.Set(0, s.AtLeast(0, 1)[0], fingerprintSize)
	if method := op.Scalar[string](s, 1); method != "farmhash64" {
		status.Refusef("method is %q, and must be \"farmhash64\"", method)
	}
}

func runFingerprint(c *op.Call) {
	in, out := c.In(0), op.Out[byte](c, 0)
	if in.DType().Is(tensor.Objects) {
		status.Refusef("a tensor of %v has no fingerprint", in.DType())
	}
	width := in.Shape()[1:].Count()
	c.Team().For(in.Dim(0), parallel.Grain(32+width), func(start, end int) {
		var hashes []byte
		for row := start; row < end; row++ {
			var data []byte
			switch {
			case in.DType() != tensor.String:
				size := width * in.DType().Size()
				data = in.Bytes()[row*size:][:size]
			case width == 1:
				data = textual.Bytes(tensor.Data[string](in)[row])
			default:
				hashes = hashes[:0]
				for _, text := range tensor.Data[string](in)[row*width:][:width] {
					hashes = binary.LittleEndian.AppendUint64(hashes, farm.Fingerprint64(textual.Bytes(text)))
				}
				data = hashes
			}
			binary.LittleEndian.PutUint64(out[row*fingerprintSize:], farm.Fingerprint64(data))
		}
	})
}
