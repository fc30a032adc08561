package list

import (
	"maps"
	"testing"

	"pgregory.net/rapid"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/tensor"
)

// version is a sequence beside a plain model of it.
type version struct {
	sequence
	model map[int]int32
}

func valueOf(t *tensor.Tensor) int32 { return tensor.Data[int32](t)[0] }

func TestCopiesOfASequenceChangeIndependently(t *testing.T) {
	place := rapid.OneOf(rapid.IntRange(0, 40), rapid.IntRange(1020, 1030), rapid.IntRange(0, 1<<31))
	rapid.Check(t, func(t *rapid.T) {
		before, versions := buffer.InUse(), []*version{{model: map[int]int32{}}}
		pick := func() *version { return rapid.SampledFrom(versions).Draw(t, "version") }
		resize := func(v *version, length int) {
			v.resize(length)
			maps.DeleteFunc(v.model, func(i int, _ int32) bool { return i >= length })
		}
		t.Repeat(map[string]func(*rapid.T){
			"clone": func(*rapid.T) {
				v := pick()
				versions = append(versions, &version{v.clone(), maps.Clone(v.model)})
			},
			"set": func(t *rapid.T) {
				v, index, value := pick(), place.Draw(t, "index"), rapid.Int32().Draw(t, "value")
				v.set(index, tensor.Scalar(value))
				v.model[index] = value
			},
			"resize": func(t *rapid.T) { resize(pick(), place.Draw(t, "length")) },
			"merge": func(*rapid.T) {
				v, source := pick(), pick()
				other, model := source.clone(), maps.Clone(source.model)
				resize(v, other.length)
				v.merge(&other, func(a, b *tensor.Tensor) *tensor.Tensor { return tensor.Scalar(valueOf(a) + valueOf(b)) })
				for i, value := range model {
					v.model[i] += value
				}
				other.resize(0)
			},
			"": func(t *rapid.T) {
				for _, v := range versions {
					found := map[int]int32{}
					for i := range v.all() {
						found[i] = valueOf(v.at(i))
					}
					if !maps.Equal(found, v.model) {
						t.Fatalf("the sequence holds %v, want %v", found, v.model)
					}
				}
			},
		})
		for _, v := range versions {
			v.resize(0)
		}
		if leaked := buffer.InUse() - before; leaked != 0 {
			t.Fatalf("%d bytes leaked", leaked)
		}
	})
}
