package pixel

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"testing"
	"unsafe"

	"libtfgo/internal/guard"
	"libtfgo/internal/slicex"
	"libtfgo/runtime/compute/simd"
)

// operands gives random bytes that end at a guard page, or start at one.
type operands struct {
	random *rand.Rand
	pool   *guard.Pool
	atEnd  bool
	held   []unsafe.Pointer
}

func (o *operands) bytes(count int) []byte {
	o.held = append(o.held, o.pool.Take(count, o.atEnd))
	data, extreme := unsafe.Slice((*byte)(o.held[len(o.held)-1]), count), o.random.IntN(3) == 0
	for i := range data {
		data[i] = byte(o.random.Uint32())
		if extreme {
			data[i] = -(data[i] & 1)
		}
	}
	return data
}

func (o *operands) blocks(count int) []Block {
	blocks, scale := slicex.As[Block](o.bytes(128*count)), o.random.IntN(16)
	for i := range 64 * count {
		blocks[i/64][i%64] >>= scale
	}
	return blocks
}

func (o *operands) steps() *[64]uint16 {
	steps, most := new([64]uint16), 1<<(1+o.random.IntN(8))-1
	for i := range steps {
		steps[i] = uint16(1 + o.random.IntN(most))
	}
	return steps
}

// calls maps the name of a loop to a function that runs it at a size, and returns its results.
func calls() map[string]func(o *operands, size int) []byte {
	all := map[string]func(o *operands, size int) []byte{
		"Forward": func(o *operands, size int) []byte {
			blocks := o.blocks(1 + size%5)
			NewForward(o.steps()).Run(blocks, o.bytes(7*50+8*len(blocks)), 50)
			return slicex.As[byte](blocks)
		},
		"Present": func(o *operands, _ int) []byte { return fmt.Append(nil, Present(&o.blocks(1)[0])) },
		"ToYCbCr": func(o *operands, size int) []byte {
			planes := [][]byte{o.bytes(size), o.bytes(size), o.bytes(size)}
			ToYCbCr(planes[0], planes[1], planes[2], o.bytes(3*size))
			return bytes.Join(planes, nil)
		},
		"FromYCbCr": func(o *operands, size int) []byte {
			dst := o.bytes(3 * size)
			FromYCbCr(dst, o.bytes(size), o.bytes(size), o.bytes(size))
			return dst
		},
		"Halve": func(o *operands, size int) []byte {
			dst := o.bytes(size)
			Halve(dst, o.bytes(2*size), o.bytes(2*size))
			return dst
		},
		"SubtractPaeth": func(o *operands, size int) []byte {
			dst, step := o.bytes(size), 1+o.random.IntN(8)
			SubtractPaeth(dst, o.bytes(step+size), o.bytes(step+size), step)
			return dst
		},
		"Double": func(o *operands, size int) []byte {
			dst := o.bytes(2 * size)
			Double(dst, o.bytes(size), o.bytes(size), &[2]int16{4, 8})
			return dst
		},
	}
	for i, side := range []int{8, 8, 4, 2, 1} {
		all[fmt.Sprint("Inverse ", i)] = func(o *operands, size int) (samples []byte) {
			const stride = 50
			count := 1 + size%5
			dst := o.bytes((side-1)*stride + (count-1)*side + 8)
			NewInverse(o.steps(), side, i > 0).Run(dst, stride, o.blocks(count))
			for y := range side {
				samples = append(samples, dst[y*stride:][:count*side]...)
			}
			return samples
		}
	}
	for filter := range NumFilters {
		all[fmt.Sprint("Unfilter ", filter)] = func(o *operands, size int) []byte {
			dst := o.bytes(size)
			Unfilter(filter, dst, o.bytes(size), o.bytes(size), 1+o.random.IntN(8))
			return dst
		}
	}
	return all
}

func TestRoutinesEqualTheirTwinsBetweenGuardPages(t *testing.T) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	pool := new(guard.Pool)
	for name, call := range calls() {
		for turn := range 400 {
			var want []byte
			simd.ForEachLevel(func(level simd.Level) {
				o := &operands{random: rand.New(rand.NewPCG(1, uint64(turn))), pool: pool, atEnd: turn%2 == 0}
				got := call(o, 1+turn/2%70)
				if level == simd.Go {
					want = bytes.Clone(got)
				} else if !bytes.Equal(got, want) {
					t.Fatalf("%s on %v, in turn %d: got %v, want %v", name, level, turn, got, want)
				}
				for _, data := range o.held {
					pool.Free(data)
				}
			})
		}
	}
}

func TestPaethPicksTheNearestNeighbour(t *testing.T) {
	for i := range 1 << 24 {
		left, up, corner := i>>16, i>>8&0xff, i&0xff
		plane, want := left+up-corner, left
		for _, other := range [...]int{up, corner} {
			if (plane-other)*(plane-other) < (plane-want)*(plane-want) {
				want = other
			}
		}
		if got := Paeth(byte(left), byte(up), byte(corner)); int(got) != want {
			t.Fatalf("for %d, %d and %d: got %d, want %d", left, up, corner, got, want)
		}
	}
}

func TestQuantizingRoundsHalvesAwayFromZero(t *testing.T) {
	simd.ForEachLevel(func(level simd.Level) {
		for step := 1; step < 256; step++ {
			var steps [64]uint16
			for i := range steps {
				steps[i] = uint16(step)
			}
			transform, blocks := NewForward(&steps), make([]Block, 1)
			for mean := -127; mean < 128; mean++ {
				transform.Run(blocks, bytes.Repeat([]byte{byte(128 + mean)}, 64), 8)
				size := (16*max(mean, -mean) + step) / (2 * step)
				if got := int(blocks[0][0]); got != size*min(max(mean, -1), 1) {
					t.Fatalf("%v: %d over %d gives %d", level, 8*mean, step, got)
				}
			}
		}
	})
}
