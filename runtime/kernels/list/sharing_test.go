package list

import (
	"strings"
	"testing"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	_ "libtfgo/runtime/kernels/array"
	_ "libtfgo/runtime/kernels/parse"
	_ "libtfgo/runtime/kernels/reduce"
	_ "libtfgo/runtime/kernels/text"
	"libtfgo/runtime/op/optest"
)

// pairings put a tensor twice into one variant.
var pairings = map[string]func(s *optest.Script, part *tensor.Tensor) *tensor.Tensor{
	"optional": func(s *optest.Script, part *tensor.Tensor) *tensor.Tensor {
		return s.Do("OptionalFromValue", nil, optest.List{part, part})
	},
	"list": func(s *optest.Script, part *tensor.Tensor) *tensor.Tensor {
		pair := s.Do("EmptyTensorList", optest.Attrs{"element_dtype": part.DType()}, optest.Int(-1), optest.Int(-1))
		return s.Do("TensorListPushBack", nil, s.Do("TensorListPushBack", nil, pair, part), part)
	},
}

func forEachPairing(t *testing.T, body func(s *optest.Script, doubled func(*tensor.Tensor, int) *tensor.Tensor)) {
	for name, pair := range pairings {
		t.Run(name, func(t *testing.T) {
			s := optest.NewScript(t)
			body(s, func(value *tensor.Tensor, times int) *tensor.Tensor {
				for range times {
					value = pair(s, value)
				}
				return value
			})
		})
	}
}

// leaf follows one of the two parts at each level, down to the numbers.
func leaf(t *tensor.Tensor, part int) *tensor.Tensor {
	for t.DType() == tensor.Variant {
		t = status.Must(tensor.Data[tensor.Object](t)[0].(tensor.Encodable).Encode()).Tensors[part]
	}
	return t
}

func TestVariantsThatShareTheirPartsAreWrittenUpToALimit(t *testing.T) {
	forEachPairing(t, func(s *optest.Script, doubled func(*tensor.Tensor, int) *tensor.Tensor) {
		written := s.Do("SerializeTensor", nil, doubled(optest.Floats(3), 8))
		read := s.Do("ParseTensor", optest.Attrs{"out_type": tensor.Variant}, written)
		optest.Equal(t, leaf(read, 1), optest.Floats(3), 0)
		s.Fails(status.ResourceExhausted, "share their parts", "SerializeTensor", nil, doubled(optest.Floats(3), 100))
	})
}

func TestRepeatedPartsCountTowardsTheLimitOnMemory(t *testing.T) {
	defer buffer.LowerLimit(0)
	forEachPairing(t, func(s *optest.Script, doubled func(*tensor.Tensor, int) *tensor.Tensor) {
		value := doubled(optest.Iota(1<<12), 14)
		buffer.LowerLimit(64 << 20)
		s.Fails(status.ResourceExhausted, "", "SerializeTensor", nil, value)
	})
}

func TestSumsZerosAndDescriptionsVisitASharedPartOnce(t *testing.T) {
	forEachPairing(t, func(s *optest.Script, doubled func(*tensor.Tensor, int) *tensor.Tensor) {
		a, b := doubled(optest.Floats(3), 100), doubled(optest.Floats(4), 100)
		for part := range 2 {
			optest.Equal(t, leaf(s.Do("AddN", nil, optest.List{a, b}), part), optest.Floats(7), 0)
			optest.Equal(t, leaf(s.Do("ZerosLike", nil, a), part), optest.Floats(0), 0)
		}
		text := tensor.Data[string](s.Do("StringFormat", nil, optest.List{a}))[0]
		if !strings.Contains(text, "type: tensorflow::") {
			t.Errorf("the variant is described as %q", text)
		}
	})
}
