package buffer

import (
	"bytes"
	"math"
	"math/rand/v2"
	"sync"
	"testing"
	"unsafe"

	"libtfgo/runtime/base/status"
)

func TestEachSizeGetsTheSmallestClassThatHoldsIt(t *testing.T) {
	for class := uint16(1); sizeOf(class) < 1<<45; class++ {
		below, size := sizeOf(class-1), sizeOf(class)
		if classOf(below+1) != class || classOf(size) != class || size%Alignment != 0 ||
			size-below > max(Alignment, below/8) {
			t.Fatalf("class %d should serve %d to %d bytes, and those get %d and %d",
				class, below+1, size, classOf(below+1), classOf(size))
		}
	}
	if sizeOf(smallClasses-1) != maxSmall {
		t.Errorf("the small classes end at %d bytes", sizeOf(smallClasses-1))
	}
}

// churn holds a changing set of blocks, each filled with its own byte, which no other block may disturb.
func churn(t *testing.T, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 0))
	var held [32]Scratch[byte]
	for range 2000 {
		i := random.IntN(len(held))
		if data := held[i].Data; bytes.Count(data, []byte{byte(i)}) != len(data) {
			t.Errorf("a block of %d bytes was overwritten", len(data))
		}
		held[i].Free()
		held[i] = NewScratch[byte](random.IntN(1 << random.IntN(17)))
		if uintptr(held[i].Pointer())%Alignment != 0 {
			t.Errorf("the block at %p is not aligned", held[i].Pointer())
		}
		copy(held[i].Data, bytes.Repeat([]byte{byte(i)}, len(held[i].Data)))
	}
	for _, scratch := range held {
		scratch.Free()
	}
}

func TestBlocksAreAlignedApartAndCounted(t *testing.T) {
	var threads sync.WaitGroup
	for seed := range uint64(16) {
		threads.Go(func() { churn(t, seed) })
	}
	threads.Wait()
	if InUse() != 0 {
		t.Errorf("%d bytes are in use after all were freed", InUse())
	}
}

func TestLargeBlocksAreReusedAndThenReturned(t *testing.T) {
	const size = 3 << 20
	Trim()
	first := status.Must(Alloc(size))
	if InUse() != size || Peak() < size {
		t.Errorf("in use %d and peak %d, with a block of %d", InUse(), Peak(), size)
	}
	*(*byte)(unsafe.Add(first.Pointer(), size-1)) = 7
	first.Free()
	second := status.Must(Alloc(size - 1<<19))
	if second.Pointer() != first.Pointer() {
		t.Error("a spare block that is a little larger was not reused")
	}
	second.Free()
	sweep()
	sweep()
	if spareBytes() != 0 {
		t.Errorf("%d spare bytes are left after two sweeps", spareBytes())
	}
}

func TestSpareBlocksMakeWayForALastingOne(t *testing.T) {
	const spare = 2 * minLastingBytes
	for size, want := range map[int]int64{spare: spare, minLastingBytes - 1: spare, minLastingBytes: 0, 2 * spare: 0} {
		Trim()
		status.Must(Alloc(spare)).Free()
		ExpectLasting(size)
		if spareBytes() != want {
			t.Errorf("%d spare bytes are left for a block of %d, want %d", spareBytes(), size, want)
		}
	}
}

func TestASpareBlockIsFoundOnAnyShelf(t *testing.T) {
	Trim()
	block := status.Must(Alloc(1 << 20))
	first := block.Pointer()
	for i := range shelves {
		block.shard = uint8(i)
		block.Free()
		block = status.Must(Alloc(1 << 20))
		if block.Pointer() != first {
			t.Errorf("the block on shelf %d was not reused", i)
		}
	}
	block.Free()
}

func TestTheShelvesShareOneBound(t *testing.T) {
	const size = 1 << 20
	defer func(before int64) { maxSpareBytes = before }(maxSpareBytes)
	maxSpareBytes = 3 * size
	Trim()
	var blocks [len(shelves)]Block
	for i := range blocks {
		blocks[i] = status.Must(Alloc(size))
		blocks[i].shard = uint8(i)
	}
	for _, block := range blocks {
		block.Free()
	}
	status.Must(Alloc(4 * size)).Free()
	if spareBytes() != maxSpareBytes || InUse() != 0 {
		t.Errorf("%d bytes are spare and %d in use", spareBytes(), InUse())
	}
}

func TestImpossibleSizesAreRefused(t *testing.T) {
	for _, count := range []int{-1, 1 << 55, math.MaxInt} {
		_, allocErr := Alloc(count)
		for _, err := range []error{
			allocErr, status.Try(func() { Make[int64](count) }), status.Try(func() { NewScratch[complex128](count) }),
		} {
			if status.CodeOf(err) != status.ResourceExhausted {
				t.Errorf("a count of %d gave %v", count, err)
			}
		}
	}
}
