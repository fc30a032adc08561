package input

import (
	"flag"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"libtfgo/cmd/tfgo/internal/sheet"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/model"
)

var pieces = map[string][]string{
	CSV: {
		"\n", "\n", "\n", ",", ",", ";", "\t", " ", `"`, `""`, "0", "1", "2.5", "1,234", "x", "y", "x_0", "Total", "sep=",
		"\r", "\xff", "é",
	},
	JSON: {
		"[", "[", "]", "]", ",", "{", "}", `"x":`, `"y":`, `"b64":`, `"inputs":`, `"AA=="`, "1", "1e400", "NaN", "null",
		"true", "\n", `"`,
	},
}

func anySpecs(t *rapid.T) (specs []model.Spec) {
	for _, name := range []string{"x", "y"}[:rapid.IntRange(1, 2).Draw(t, "inputs")] {
		spec := model.Spec{Name: name, Optional: rapid.Bool().Draw(t, "optional")}
		spec.DType = rapid.SampledFrom([]tensor.DType{
			tensor.Float32, tensor.Int8, tensor.Bool, tensor.String, tensor.Complex64, tensor.Variant,
		}).Draw(t, "dtype")
		if rapid.Bool().Draw(t, "ranked") {
			spec.Shape = tensor.Ranked(rapid.SliceOfN(rapid.IntRange(-1, 2), 0, 3).Draw(t, "shape"))
		}
		specs = append(specs, spec)
	}
	return specs
}

func TestAnyTextFitsItsInputsOrIsRefused(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == seed.DefValue {
		status.Check(seed.Value.Set("1"))
	}
	rapid.Check(t, func(t *rapid.T) {
		specs, before := anySpecs(t), buffer.InUse()
		for range 20 {
			format := rapid.SampledFrom([]string{CSV, JSON}).Draw(t, "format")
			source := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces[format]), 0, 16).Draw(t, "source"), "")
			options := sheet.Options{Header: sheet.Header(rapid.IntRange(0, 2).Draw(t, "header"))}
			reader := Reader{Format: format, Sheet: options, Stdin: strings.NewReader(source), Note: func(string, string) {}}
			for _, item := range reader.Read(Stdin, specs) {
				if status.IsBug(item.Err) {
					t.Fatalf("%q gave %v", source, item.Err)
				}
				for _, spec := range specs {
					value := item.Values[spec.Name]
					if item.Err == nil && (value == nil && !spec.Optional ||
						value != nil && (value.DType() != spec.DType || !spec.Shape.Admits(value.Shape()))) {
						t.Fatalf("%q gave %v for %v", source, value, spec)
					}
				}
				item.Values.Release()
			}
		}
		if leaked := buffer.InUse() - before; leaked != 0 {
			t.Fatalf("%d bytes were not released", leaked)
		}
	})
}
