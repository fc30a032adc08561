package text

import (
	"fmt"
	"slices"
	"strings"

	"libtfgo/internal/limits"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/textual"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "AsString", New: newAsString},
		op.Def{Name: "StringFormat", New: newStringFormat},
		op.Def{Name: "StringToNumber", New: op.Fixed(op.ShapeUnchanged, runStringToNumber)},
		op.Def{Name: "ShardedFilename", New: op.Fixed(shapeOfScalars, runShardedName)},
		op.Def{Name: "ShardedFilespec", New: op.Fixed(shapeOfScalars, runShardedName)},
	)
}

// field is a conversion of C's printf, with at most one flag.
type field struct {
	flag             string
	width, precision int
	verb             byte
}

func newAsString(a *op.Attrs) op.Kernel {
	f := field{a.String("fill"), max(a.Int("width"), 0), a.Int("precision"), 'f'}
	dtype, scientific, shortest := a.Type("T"), a.Bool("scientific"), a.Bool("shortest")
	hasDigits := dtype.Is(tensor.Floats|tensor.Complexes) || dtype == tensor.String
	switch {
	case !hasDigits && (scientific || shortest || f.precision >= 0):
		status.Refusef("precision, scientific and shortest do not apply to %v", dtype)
	case scientific && shortest:
		status.Refusef("scientific and shortest cannot both be set")
	case len(f.flag) > 1 || strings.Trim(f.flag, " +-0#") != "":
		status.Refusef("fill is %q, and must be empty, a space, or one of + - 0 #", f.flag)
	case max(f.width, f.precision) > limits.FieldWidth:
		status.Refusef("width %d and precision %d must not exceed %d", f.width, f.precision, limits.FieldWidth)
	case scientific:
		f.verb = 'e'
	case shortest:
		f.verb = 'g'
	}
	return op.Kernel{Shape: op.ShapeUnchanged, Run: func(c *op.Call) {
		if dtype == tensor.String && f.width <= 0 {
			c.SetOut(0, c.In(0))
			return
		}
		textual.CheckSize(c.In(0).Count(), max(f.width, f.precision, 1))
		buildStrings(c, parallel.Grain(256), f.writer(c, c.In(0)))
	}}
}

func (f field) writer(c *op.Call, in *tensor.Tensor) func([]byte, int) []byte {
	switch dtype := in.DType(); {
	case dtype.Is(tensor.Floats):
		values := tensor.Data[float64](c.Converted(in, tensor.Float64))
		return func(dst []byte, i int) []byte { return f.appendFloat(dst, values[i]) }
	case dtype.Is(tensor.Complexes):
		values := tensor.Data[complex128](c.Converted(in, tensor.Complex128))
		return func(dst []byte, i int) []byte {
			dst = append(f.appendFloat(append(dst, '('), real(values[i])), ',')
			return append(f.appendFloat(dst, imag(values[i])), ')')
		}
	case dtype.Is(tensor.Integers):
		return func(dst []byte, i int) []byte {
			return f.finishNumber(textual.AppendElement(dst, in, i), len(dst), dtype.Is(tensor.Signed))
		}
	case dtype == tensor.Bool:
		return func(dst []byte, i int) []byte { return fmt.Append(dst, tensor.Data[bool](in)[i]) }
	case dtype == tensor.Variant:
		return func(dst []byte, i int) []byte {
			return append(dst, textual.DescribeVariant(tensor.Data[tensor.Object](in)[i])...)
		}
	}
	textual.CheckSize(1, totalLength(tensor.Data[string](in)))
	return func(dst []byte, i int) []byte {
		text, _, _ := strings.Cut(tensor.Data[string](in)[i], "\x00")
		if f.precision >= 0 {
			text = text[:min(len(text), f.precision)]
		}
		return f.pad(append(dst, text...), len(dst), len(dst), ' ')
	}
}

func (f field) appendFloat(dst []byte, x float64) []byte {
	precision := f.precision
	if precision < 0 {
		precision = 6
	}
	return f.finishNumber(textual.AppendFloat(dst, x, f.verb, precision, f.flag == "#"), len(dst), true)
}

// finishNumber gives the number at text[start:] its sign and its padding.
func (f field) finishNumber(text []byte, start int, signed bool) []byte {
	digits := start
	if text[start] == '-' {
		digits++
	} else if signed && (f.flag == "+" || f.flag == " ") {
		text = slices.Insert(text, start, f.flag[0])
	}
	if finite := text[digits] <= '9'; f.flag == "0" && finite {
		return f.pad(text, start, digits, '0')
	}
	return f.pad(text, start, start, ' ')
}

// pad widens text[start:], by inserting at the given place unless the field is left-aligned.
func (f field) pad(text []byte, start, at int, filler byte) []byte {
	missing := f.width - (len(text) - start)
	if missing <= 0 {
		return text
	}
	if f.flag == "-" {
		at = len(text)
	}
	text = append(text, make([]byte, missing)...)
	copy(text[at+missing:], text[at:])
	for i := range missing {
		text[at+i] = filler
	}
	return text
}

func newStringFormat(a *op.Attrs) op.Kernel {
	template, placeholder, summarize := a.String("template"), a.String("placeholder"), a.Int("summarize")
	pieces := strings.Split(template, placeholder)
	if inputs := len(a.Types("T")); max(len(pieces), 1) != inputs+1 {
		status.Refusef("the template %q has %d placeholders for %d inputs", template, len(pieces)-1, inputs)
	}
	return op.Kernel{Shape: op.ShapesScalar, Run: func(c *op.Call) {
		var text []byte
		for i, piece := range pieces {
			text = append(text, piece...)
			if i < c.NumInputs() {
				text = textual.AppendEdges(text, c.In(i), summarize)
			}
		}
		op.Out[string](c, 0)[0] = string(text)
	}}
}

func runStringToNumber(c *op.Call) {
	in, out, parse := op.In[string](c, 0), c.Out(0), textual.Parsers[c.OutType(0)]
	c.Team().For(len(in), lightGrain, func(start, end int) {
		for i := start; i < end; i++ {
			if !parse(out, i, in[i]) {
				status.Refusef("element %d, %.100q, is not a valid %v", i, in[i], out.DType())
			}
		}
	})
}

func shapeOfScalars(s *op.Shapes) {
	s.ScalarsFrom(0)
	op.ShapesScalar(s)
}

// runShardedName makes the name of one shard or, without a shard among the inputs, the pattern of all.
func runShardedName(c *op.Call) {
	last, shard := c.NumInputs()-1, "?????"
	if last == 2 {
		shard = fmt.Sprintf("%05d", c.Int(1))
	}
	op.Out[string](c, 0)[0] = fmt.Sprintf("%s-%s-of-%05d", op.In[string](c, 0)[0], shard, c.Int(last))
}
