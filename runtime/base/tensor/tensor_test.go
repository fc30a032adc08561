package tensor

import (
	"math"
	"slices"
	"testing"
	"unsafe"

	"libtfgo/internal/limits"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
)

func TestImpossibleTensorsAreRefused(t *testing.T) {
	for _, c := range []struct {
		dtype DType
		shape Shape
		want  status.Code
	}{
		{Invalid, nil, status.InvalidArgument},
		{Float32.Ref(), nil, status.InvalidArgument},
		{Float32, Shape{2, Unknown}, status.InvalidArgument},
		{Float32, make(Shape, limits.Rank+1), status.InvalidArgument},
		{Uint8, Shape{1 << 32, 1 << 31}, status.InvalidArgument},
		{Complex128, Shape{1 << 62}, status.ResourceExhausted},
		{String, Shape{1 << 50}, status.ResourceExhausted},
		{Float32, Shape{1 << 62, 0}, status.OK},
	} {
		made, err := New(c.dtype, c.shape)
		made.Release()
		if status.CodeOf(err) != c.want {
			t.Errorf("%v%v gave %v, want %v", c.dtype, c.shape, err, c.want)
		}
	}
}

func TestViewsShareMemoryAndKeepItAlive(t *testing.T) {
	before := buffer.InUse()
	whole := Vector[int32](0, 1, 2, 3, 4)
	tail := whole.View(1, Shape{2, 2})
	last := status.Must(tail.Bitcast(Uint32, Shape{4}))
	tail.Release()
	if whole.Exclusive() || last.Exclusive() {
		t.Error("shared memory is called exclusive")
	}
	if err := status.Try(func() { whole.View(2, Shape{4}) }); err == nil {
		t.Error("a view reaches beyond its tensor")
	}
	whole.Release()
	if !last.Exclusive() || !slices.Equal(last.AppendInts(nil), []int{1, 2, 3, 4}) {
		t.Errorf("the last view holds %v", last.AppendInts(nil))
	}
	last.Release()
	if buffer.InUse() != before {
		t.Errorf("%d bytes were not freed", buffer.InUse()-before)
	}
}

func TestWrappedMemoryIsNeverExclusiveAndIsReleasedOnce(t *testing.T) {
	data, releases := [2]float32{1, 2}, 0
	wrap := func(count int) (*Tensor, error) {
		return Wrap(Float32, Shape{count}, unsafe.Pointer(&data), 8, func() { releases++ })
	}
	if _, err := wrap(3); err == nil {
		t.Error("8 bytes hold 3 floats")
	}
	wrapped := status.Must(wrap(2))
	view := wrapped.View(1, nil)
	wrapped.Release()
	if view.Exclusive() || releases != 0 {
		t.Error("the view may overwrite the memory, or has lost it")
	}
	view.Release()
	if releases != 1 {
		t.Errorf("the memory was released %d times", releases)
	}
}

type counted struct{ refs int }

func (c *counted) Retain()  { c.refs++ }
func (c *counted) Release() { c.refs-- }

func TestEachTensorHoldsItsObjects(t *testing.T) {
	object := new(counted)
	first := OfObject(Variant, object)
	second := status.Must(first.Clone())
	second.Seal()
	if object.refs != 2 {
		t.Errorf("two tensors hold %d references", object.refs)
	}
	ReleaseAll([]*Tensor{first, nil, second})
	if object.refs != 0 {
		t.Errorf("%d references are left", object.refs)
	}
}

func TestPartialShapes(t *testing.T) {
	unranked := Partial{}
	for _, c := range []struct {
		a, b            Partial
		merged, relaxed string
	}{
		{unranked, Ranked(Shape{2}), "[2]", "<unknown>"},
		{Ranked(Shape{Unknown, 3, 0}), Ranked(Shape{2, Unknown, 0}), "[2,3,0]", "[?,?,0]"},
		{Ranked(Shape{2, 3}), Ranked(Shape{2, 4}), "", "[2,?]"},
		{Ranked(nil), Ranked(Shape{1}), "", "<unknown>"},
	} {
		for _, pair := range [][2]Partial{{c.a, c.b}, {c.b, c.a}} {
			merged, agree := pair[0].Merge(pair[1])
			relaxed := pair[0].Relax(pair[1])
			if agree != (c.merged != "") || agree && merged.String() != c.merged || relaxed.String() != c.relaxed {
				t.Errorf("%v merge to %v, %v and relax to %v", pair, merged, agree, relaxed)
			}
		}
	}
}

func TestBFloat16RoundsToNearestEven(t *testing.T) {
	for bits, want := range map[uint32]BF16{
		0x3f808000: 0x3f80, 0x3f818000: 0x3f82, 0x3f808001: 0x3f81, 0x7f7fffff: 0x7f80, 0x80000000: 0x8000,
	} {
		if got := ToBF16(math.Float32frombits(bits)); got != want {
			t.Errorf("%#x rounds to %#x, want %#x", bits, got, want)
		}
	}
	if got := ToBF16(math.Float32frombits(0x7f800001)); got&0x7fff <= 0x7f80 {
		t.Errorf("NaN rounds to %#x", got)
	}
}
