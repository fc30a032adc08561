package all

import (
	"maps"
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
	"libtfgo/runtime/op/optest"
)

type (
	attrs = optest.Attrs
	dims  = []int
	list  = []operand
	// peer is a trial that runs on another device meanwhile.
	peer *trial
)

// recipe spells a trial. Its arguments are attrs, operands, lists of them, a peer, and trials to run before it.
func recipe(name string, args ...any) *trial {
	t := &trial{signature: op.Lookup(name), attrs: op.Values{}}
	for _, arg := range args {
		switch arg := arg.(type) {
		case attrs:
			for name, value := range arg {
				t.attrs[name] = op.Value(value)
			}
		case operand:
			t.args = append(t.args, list{arg})
		case list:
			t.args = append(t.args, arg)
		case peer:
			t.peer = arg
		case *trial:
			t.before = append(t.before, arg)
		}
	}
	types := make([][]tensor.DType, len(t.args))
	for i, arg := range t.args {
		for _, o := range arg {
			types[i] = append(types[i], o.dtype.Base())
		}
	}
	t.signature.Infer(t.attrs, types)
	t.attrs = maps.Clone(status.Must(t.signature.Complete(t.attrs)))
	return t
}

// result returns the trial's input or output of that index, counting the inputs first, as it is after the trial.
func (t *trial) result(index int) operand {
	dtype := status.Must(op.ArgTypes(slices.Concat(t.signature.InputArg, t.signature.OutputArg), t.attrs))[index]
	return operand{dtype: dtype, numbers: []int{0}, source: &source{t, index, dtype}}
}

// output returns the trial's first output.
func (t *trial) output() operand { return t.result(len(slices.Concat(t.args...))) }

func filledWith(dtype tensor.DType, shape dims, numbers ...int) operand {
	return operand{dtype: dtype, dims: shape, numbers: numbers}
}

func floats(shape ...int) operand { return filledWith(tensor.Float32, shape, 1, 2) }

func int32Of(number int) operand { return filledWith(tensor.Int32, nil, number) }

func int64Of(number int) operand { return filledWith(tensor.Int64, nil, number) }

func int32s(numbers ...int) operand { return filledWith(tensor.Int32, dims{len(numbers)}, numbers...) }

func int64s(numbers ...int) operand { return filledWith(tensor.Int64, dims{len(numbers)}, numbers...) }

// variable holds elements of the op's own dtype.
func variable(shape ...int) operand { return filledWith(tensor.Resource, shape, 1, 2) }

// texts adds its strings to the words.
func texts(all ...string) operand {
	o := filledWith(tensor.String, dims{len(all)})
	for _, text := range all {
		if !slices.Contains(words, text) {
			words = append(words, text)
		}
		o.numbers = append(o.numbers, slices.Index(words, text))
	}
	o.numbers = append(o.numbers, 0) // Variations need a number, even of an empty operand.
	return o
}

func text(value string) operand { return filledWith(tensor.String, nil, texts(value).numbers[0]) }
