package text

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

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
		op.Def{Name: "StringToHashBucket", New: func(a *op.Attrs) op.Kernel { return bucketing(a, each(murmur.Hash64)) }},
		op.Def{Name: "StringToHashBucketFast", New: func(a *op.Attrs) op.Kernel { return bucketing(a, fingerprints) }},
		op.Def{Name: "StringToHashBucketStrong", New: newStrongBuckets},
		op.Def{Name: "Fingerprint", New: op.Fixed(shapeOfFingerprint, runFingerprint)},
	)
}

// hasher sets the hash of each text.
type hasher func(hashes []uint64, texts []string)

func each(hash func([]byte) uint64) hasher {
	return func(hashes []uint64, texts []string) {
		for i, text := range texts {
			hashes[i] = hash(textual.Bytes(text))
		}
	}
}

// fingerprints is each(farm.Fingerprint64). That hash has one formula for 4 to 7 bytes and another for 8 to 16. Words
// fall on either side at random, so both are computed here, which is quicker than a branch that is often guessed wrong.
func fingerprints(hashes []uint64, texts []string) {
	const prime = 0x9ae16a3b2f90404f
	hashes = hashes[:len(texts)]
	for i, text := range texts {
		size := uint64(len(text))
		if size < 4 || size > 16 {
			hashes[i] = farm.Fingerprint64(textual.Bytes(text))
			continue
		}
		start := unsafe.Pointer(unsafe.StringData(text))
		word := func(at uint64) uint64 {
			return uint64(binary.LittleEndian.Uint32((*[4]byte)(unsafe.Add(start, at))[:]))
		}
		first, last, factor := word(0), word(size-4), prime+2*size
		ifShort := -((size - 8) >> 63) // A mask.
		inner := 4 &^ ifShort
		head, tail := (first|word(inner)<<32)+prime, word(size-4-inner)|last<<32
		u, v := bits.RotateLeft64(tail, -37)*factor+head, (bits.RotateLeft64(head, -25)+tail)*factor
		u, v = u&^ifShort|(size+first<<3)&ifShort, v&^ifShort|last&ifShort
		mixed := (u ^ v) * factor
		mixed = (v ^ mixed ^ mixed>>47) * factor
		hashes[i] = (mixed ^ mixed>>47) * factor
	}
}

func bucketing(a *op.Attrs, hash hasher) op.Kernel {
	buckets := uint64(a.Int("num_buckets"))
	return op.Kernel{Shape: op.ShapeUnchanged, Run: func(c *op.Call) {
		in, out := op.In[string](c, 0), op.Out[uint64](c, 0)
		divisor := prim.NewDivisor(buckets)
		c.Team().For(len(out), grainFor(in, lightByte), func(start, end int) {
			hashes := out[start:end]
			hash(hashes, in[start:end])
			for i, value := range hashes {
				hashes[i] = divisor.Remainder(value)
			}
		})
	}}
}

func newStrongBuckets(a *op.Attrs) op.Kernel {
	key := a.Ints("key")
	if len(key) != 2 {
		status.Refusef("key must have 2 elements, got %v", key)
	}
	return bucketing(a, each(func(data []byte) uint64 { return siphash.Hash(uint64(key[0]), uint64(key[1]), data) }))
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
