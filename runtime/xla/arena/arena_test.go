package arena

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"testing"
	"unsafe"

	"pgregory.net/rapid"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
)

// filled is a block whose bytes all equal mark. Its address is set while it is pinned.
type filled struct {
	*Block
	size    int
	mark    byte
	address unsafe.Pointer
}

func fill(a *Arena, size int, mark byte) *filled {
	block := status.Must(a.Alloc(size))
	defer block.Unpin()
	copy(unsafe.Slice((*byte)(block.Pin()), size), bytes.Repeat([]byte{mark}, size))
	return &filled{Block: block, size: size, mark: mark}
}

func (f *filled) intact() bool {
	data := f.Pin()
	defer f.Unpin()
	return bytes.Count(unsafe.Slice((*byte)(data), f.size), []byte{f.mark}) == f.size &&
		uintptr(data)%buffer.Alignment == 0 && (f.address == nil || f.address == data)
}

func (f *filled) pinned() bool { return f.address != nil }

func (f *filled) free() {
	if f.address != nil {
		f.Unpin()
	}
	f.Release()
}

func TestBlocksSurviveAnyHistory(t *testing.T) {
	sizes := rapid.OneOf(rapid.IntRange(1, 300), rapid.IntRange(1, 20_000), rapid.IntRange(60_000, 400_000))
	rapid.Check(t, func(t *rapid.T) {
		var a Arena
		var blocks []*filled
		for step := range rapid.IntRange(1, 80).Draw(t, "steps") {
			switch action := rapid.IntRange(0, 9).Draw(t, "action"); {
			case action < 5 || len(blocks) == 0:
				blocks = append(blocks, fill(&a, sizes.Draw(t, "size"), byte(step)))
			case action < 8:
				i := rapid.IntRange(0, len(blocks)-1).Draw(t, "freed")
				blocks[i].free()
				blocks = slices.Delete(blocks, i, i+1)
			case action == 8:
				if f := rapid.SampledFrom(blocks).Draw(t, "pinned"); f.address == nil {
					f.address = f.Pin()
				}
			default:
				status.Check(a.Compact())
				if stats := a.Stats(); !slices.ContainsFunc(blocks, (*filled).pinned) &&
					stats.Reserved > stats.Live+maxSlack+pageSize {
					t.Fatalf("after compaction: %+v", stats)
				}
			}
		}
		live := 0
		for _, f := range blocks {
			live += roundUp(f.size, buffer.Alignment)
			if !f.intact() {
				t.Fatalf("the block of step %d has changed, or has moved while pinned", f.mark)
			}
		}
		if stats := a.Stats(); stats.Live != live || stats.Reserved < live {
			t.Fatalf("%d bytes are live, and the accounts say %+v", live, stats)
		}
		for _, f := range blocks {
			f.free()
		}
		a.Trim()
		if a.Stats().Reserved != 0 || len(a.segments) != 0 {
			t.Fatalf("an empty arena has %d segments and %+v", len(a.segments), a.Stats())
		}
	})
}

func residentBytes(t *testing.T) int {
	var total, resident int
	if _, err := fmt.Sscan(string(status.Must(os.ReadFile("/proc/self/statm"))), &total, &resident); err != nil {
		t.Fatal(err)
	}
	return resident * pageSize
}

func TestCompactionLowersResidentMemory(t *testing.T) {
	const size, count = 2048, 32 << 10
	var a Arena
	blocks := make([]*filled, count)
	for i := range blocks {
		blocks[i] = fill(&a, size, byte(i))
	}
	var kept []*filled
	for i, f := range blocks {
		if i%4 == 0 { // Every page keeps a block or lies beside one that does.
			kept = append(kept, f)
		} else {
			f.free()
		}
	}
	before := residentBytes(t)
	status.Check(a.Compact())
	fall := before - residentBytes(t)
	t.Logf("resident memory fell by %d KiB", fall>>10)
	if fall < size*count/2 {
		t.Errorf("that is too little, with holes of %d KiB", size*count*3/4>>10)
	}
	for i, f := range kept {
		if !f.intact() {
			t.Fatalf("block %d has changed", i)
		}
		f.free()
	}
}

func TestLimitCoversBlocksAndPrograms(t *testing.T) {
	a := Arena{Limit: 256}
	block := status.Must(a.Alloc(65))
	status.Check(a.Charge(100))
	_, err := a.Alloc(1)
	for _, err := range []error{err, a.Charge(29)} {
		if status.CodeOf(err) != status.ResourceExhausted {
			t.Errorf("past the limit: %v", err)
		}
	}
	block.Release()
	a.Refund(100)
	status.Must(a.Alloc(256)).Release()
	if got := a.Stats(); got.Live != 0 || got.PeakLive != 256 || got.Program != 0 {
		t.Errorf("the accounts are %+v", got)
	}
}

func TestIdleSegmentsGoBack(t *testing.T) {
	var a Arena
	fill(&a, 100, 1).free()
	for sweeps, want := range []int{minSegment, 0} {
		a.sweep()
		if a.Stats().Reserved != want {
			t.Errorf("after %d sweeps, %d bytes are reserved", sweeps+1, a.Stats().Reserved)
		}
	}
}
