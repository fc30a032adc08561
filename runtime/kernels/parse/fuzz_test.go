package parse

import (
	"math/rand/v2"
	"slices"
	"testing"

	"libtfgo/internal/fuzztest"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

// editedInside edits a field at some depth of a message, and puts the lengths around it right.
func editedInside(random *rand.Rand, message string) string {
	var starts []int
	for rest := message; rest != ""; {
		starts = append(starts, len(message)-len(rest))
		_, rest, _ = cutField(rest)
	}
	if len(starts) > 0 && random.IntN(8) > 0 {
		start := fuzztest.Pick(random, starts)
		if f, rest, err := cutField(message[start:]); err == nil {
			edited := delimited(f.number, editedInside(random, f.body))
			return message[:start] + fuzztest.Pick(random, []string{edited, edited, edited, edited, edited + edited, ""}) + rest
		}
	}
	return string(fuzztest.Bytes(random, []byte(message)))
}

// fuzzParser checks that a batch is refused just when one of its examples is, and that an example means the same
// after itself: that is how concatenated messages merge. The batch takes the place of the case's first input.
func fuzzParser(f *testing.F, samples []string, c Case) {
	fuzztest.AddScripts(f, len(samples))
	f.Fuzz(func(t *testing.T, script []byte) {
		sample, edits := fuzztest.Script(script, len(samples))
		serialized := samples[sample]
		for _, random := range edits {
			serialized = editedInside(random, serialized)
		}
		fuzztest.Watch(t)
		parse := func(examples ...string) (List, error) {
			batch := words(examples...)
			defer batch.Release()
			outputs, err := TryBlurring(t, NewEnv(), 0, c.Op, c.Attrs, slices.Concat([]any{batch}, c.In[1:])...)
			t.Cleanup(func() { tensor.ReleaseAll(outputs) })
			if fuzztest.Refused(t, err) && status.CodeOf(err) != invalid {
				t.Errorf("%q gives %v", examples, err)
			}
			return outputs, err
		}
		once, err := parse(serialized)
		if _, batchErr := parse(samples[sample], serialized); (err == nil) != (batchErr == nil) {
			t.Fatalf("%q gives %v alone, and %v in a batch", serialized, err, batchErr)
		}
		if err != nil {
			return
		}
		twice, err := parse(serialized + serialized)
		if err != nil {
			t.Fatalf("%q is refused after itself: %v", serialized, err)
		}
		for o := range once {
			Equal(t, twice[o], once[o], 0)
		}
	})
}

func FuzzExample(f *testing.F) {
	unpacked := example("f", delimited(2, "\x0d\x00\x00\x80\x3f\x0d\x00\x00\x00\x40"),
		"p", delimited(3, "\x08\x05\x08\x80\x01"))
	fuzzParser(f, []string{fullExample, unpacked, fullExample + unpacked}, everyForm("", nil, Floats(7, 8)))
}

func FuzzSequenceExample(f *testing.F) {
	steps := encodeMap(featureListsField, "d", delimited(1, floatFeature(1, 2), floatFeature(3, 4)),
		"s", delimited(1, bytesFeature("a"), "", bytesFeature("b", "c")), "r", delimited(1, intFeature(1, -1), intFeature()))
	fuzzParser(f, []string{fullExample + steps, steps}, Case{Op: "ParseSequenceExampleV2",
		Attrs: Attrs{
			"Ncontext_sparse": 1, "context_sparse_types": dtypes(tensor.String), "context_dense_shapes": shapes(tensor.Shape{2}),
			"context_ragged_value_types": dtypes(tensor.Int64), "context_ragged_split_types": dtypes(tensor.Int64),
			"Nfeature_list_sparse": 1, "feature_list_sparse_types": dtypes(tensor.String),
			"Nfeature_list_dense": 1, "feature_list_dense_types": dtypes(tensor.Float32),
			"feature_list_dense_shapes":       shapes(tensor.Shape{2}),
			"feature_list_ragged_value_types": dtypes(tensor.Int64), "feature_list_ragged_split_types": dtypes(tensor.Int32),
		},
		In: []any{
			nil, words(), words("s"), words("f"), words("p"), words("s"),
			words("d"), words("r"), tensor.Vector(true), List{Floats(7, 8)},
		}})
}
