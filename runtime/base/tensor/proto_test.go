package tensor

import (
	"math/rand/v2"
	"slices"
	"testing"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
)

func identical(a, b *Tensor) bool {
	return a.String() == b.String() && slices.Equal(a.Bytes(), b.Bytes()) &&
		(a.dtype != String || slices.Equal(Data[string](a), Data[string](b)))
}

func TestEveryDTypeSurvivesAProto(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for dtype := range (All &^ Objects).Members() {
		for _, shape := range []Shape{nil, {0, 3}, {2, 3}} {
			original := status.Must(New(dtype, shape))
			_, _ = random.Read(original.Bytes())
			if dtype == String && original.count > 0 {
				Data[string](original)[0] = "\xff\x00"
			}
			if back, err := FromProto(status.Must(original.Proto())); err != nil || !identical(back, original) {
				t.Errorf("%v came back as %v, %v", original, back, err)
			}
		}
	}
}

func readVector(dtype DType, count int, p *tfpb.TensorProto) (*Tensor, error) {
	p.Dtype, p.TensorShape = tfpb.DataType(dtype), Ranked(Shape{count}).Proto()
	return FromProto(p)
}

func TestShortListsRepeatTheirLastValue(t *testing.T) {
	for want, p := range map[*Tensor]*tfpb.TensorProto{
		Vector[float32](1, 2, 2):      {FloatVal: []float32{1, 2}},
		Vector[int64](0, 0):           {},
		Vector[int8](-3, -3):          {IntVal: []int32{-3}},
		Vector(ToF16(1), ToF16(1)):    {HalfVal: []int32{0x3c00}},
		Vector[complex64](1+2i, 1+2i): {ScomplexVal: []float32{1, 2}},
		Vector("a", "", "bc"):         {TensorContent: []byte("\x01\x00\x02abc")},
	} {
		if got, err := readVector(want.dtype, want.count, p); err != nil || !identical(got, want) {
			t.Errorf("%v was not read as expected: %v", p, err)
		}
	}
}

func TestDamagedProtosAreRefused(t *testing.T) {
	for _, c := range []struct {
		dtype   DType
		count   int
		content string
	}{
		{Float32, 2, "1234567"}, {Float32, 1 << 40, "1234"}, {Float32, Unknown, ""}, {Float32, -2, ""}, {99, 1, ""},
		{String, 2, "\x01"}, {String, 1, "\x05abc"}, {String, 1, "\x01abc"},
	} {
		_, err := readVector(c.dtype, c.count, &tfpb.TensorProto{TensorContent: []byte(c.content)})
		if status.CodeOf(err) != status.InvalidArgument {
			t.Errorf("%+v gave %v", c, err)
		}
	}
}
