package xla

import (
	"slices"
	"testing"

	"libtfgo/internal/fuzztest"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/xla/xlatest"
	"libtfgo/runtime/op"
	"libtfgo/runtime/op/optest"
)

// FuzzStableHLO surveys, compiles and runs edited modules.
func FuzzStableHLO(f *testing.F) {
	cases := slices.DeleteFunc(xlatest.Cases(), func(c xlatest.Case) bool { return c.Module() == nil })
	fuzztest.AddScripts(f, len(cases))
	f.Fuzz(func(t *testing.T, script []byte) {
		sample, edits := fuzztest.Script(script, len(cases))
		c := cases[sample]
		module := slices.Clone(c.Module())
		for _, random := range edits {
			if random.IntN(4) == 0 || len(module) == 0 {
				module = fuzztest.Bytes(random, module)
			} else { // Most numbers are one odd byte, and a small step leads to another value, type or size.
				module[random.IntN(len(module))] += byte(2 * (random.IntN(9) - 4))
			}
		}
		fuzztest.Watch(t)
		attrs, inputs, env := c.Attrs(), c.Inputs(), optest.NewEnv()
		defer tensor.ReleaseAll(inputs)
		defer env.Resources.Close()
		attrs["module"], env.Team = string(module), fuzztest.Team(t)
		_, err := Lacking(&tfpb.NodeDef{Op: c.Op, Attr: op.Values{
			"module": op.Value(string(module)), "version": c.Attr["version"], "platforms": c.Attr["platforms"],
		}})
		fuzztest.Refused(t, err)
		outputs, err := optest.TryBlurring(t, env, 0, c.Op, attrs, inputs)
		fuzztest.Refused(t, err)
		tensor.ReleaseAll(outputs)
	})
}
