// Package optimizer holds the ops that apply a gradient to a variable. Each formula is written once, and gives up to
// four ops: dense or sparse, on resource or reference variables.
package optimizer

import (
	"slices"
	"unsafe"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/resource"
)

// These are upper bounds over all the optimizer ops.
const maxVariables, maxInputs = 4, 11

// addresses has the first element of each input or, for a variable, of its value.
type addresses [maxInputs]unsafe.Pointer

// forms says which ops TensorFlow has for a formula, beyond the dense one on resource variables.
type forms int

const (
	reference forms = 1 << iota
	sparse
)

// method is a way to apply gradients.
type method struct {
	name   string
	write  func(*formula)
	dtypes tensor.Set
	forms  forms
	bounds []bound
}

// bound restricts the sign of a scalar input.
type bound struct {
	input, must string
	holds       func(float64) bool
}

func notNegative(input string) bound {
	return bound{input, "not be negative", func(x float64) bool { return x >= 0 }}
}

var positiveRate = bound{"lr", "be positive", func(x float64) bool { return x > 0 }}

func init() {
	const both, fields = reference | sparse, tensor.Floats | tensor.Complexes
	penalties := []bound{positiveRate, notNegative("l1"), notNegative("l2")}
	ftrlBounds := append(slices.Clone(penalties), bound{
		"lr_power", "not be positive", func(x float64) bool { return x <= 0 },
	})
	for _, m := range []method{
		{"GradientDescent", gradientDescent, fields, reference, nil},
		{"ProximalGradientDescent", proximalGradientDescent, tensor.Floats, both, nil},
		{"Momentum", momentum, fields, both, nil},
		{"KerasMomentum", kerasMomentum, fields, sparse, nil},
		{"Adagrad", adagrad, fields, both, nil},
		{"AdagradV2", adagradV2, fields, both, nil},
		{"ProximalAdagrad", proximalAdagrad, tensor.Floats, both, penalties},
		{"AdagradDA", adagradDualAveraging, tensor.Floats, both, nil},
		{"Adadelta", adadelta, fields, both, nil},
		{"RMSProp", rmsProp(false), fields, both, nil},
		{"CenteredRMSProp", rmsProp(true), fields, both, nil},
		{"Adam", adam(false), fields, reference, nil},
		{"AdamWithAmsgrad", adam(true), tensor.Floats, 0, nil},
		{"AdaMax", adaMax, tensor.Floats, reference, nil},
		{"AddSign", addSign, tensor.Floats, reference, nil},
		{"PowerSign", powerSign, tensor.Floats, reference, nil},
		{"Ftrl", ftrl(false), tensor.Floats, both, ftrlBounds},
		{"FtrlV2", ftrl(true), tensor.Floats, both, append(slices.Clone(ftrlBounds), notNegative("l2_shrinkage"))},
	} {
		for form, prefix := range [...]string{
			0: "ResourceApply", reference: "Apply", sparse: "ResourceSparseApply", both: "SparseApply",
		} {
			if forms(form)&^m.forms == 0 {
				op.Register(op.Def{Name: prefix + m.name, Types: op.Types{"T": m.dtypes}, Traits: op.Mutates, New: m.newKernel})
			}
		}
	}
}

const dense = -1

// kernel is a method together with the positions of an op's inputs. The variables come first.
type kernel struct {
	program             *loop.Program
	dtype               tensor.DType
	variables, gradient int
	indices             int // The constant dense if the op has none.
	bounds              map[int]bound
}

func (m method) newKernel(a *op.Attrs) op.Kernel {
	a.Ignore("use_locking") // An update always holds the variables' locks.
	k := &kernel{dtype: a.Type("T"), indices: dense}
	if !k.dtype.Is(m.dtypes) {
		k.dtype = tensor.Float32 // There is no kernel, and the formula is wanted only to read the attributes.
	}
	f := &formula{attrs: a, dtype: k.dtype}
	for i, arg := range op.Lookup(a.Op()).InputArg {
		dtype, level := k.dtype, loop.Uniform
		switch {
		case arg.IsRef || tensor.DType(arg.Type) == tensor.Resource:
			k.variables++
			level = loop.PerElement
		case arg.Name == "grad" || arg.Name == "delta":
			k.gradient, level = i, loop.PerElement
		case arg.Name == "indices":
			k.indices = i
		case arg.Name == "global_step":
			dtype = tensor.Int64
		}
		f.inputs = append(f.inputs, f.Input(dtype, level))
	}
	f.weights, f.grad = f.inputs[0], f.inputs[k.gradient]
	m.write(f)
	k.program = loop.Bind(f.Code())
	k.bounds = map[int]bound{}
	for _, b := range m.bounds {
		if b.input == "lr" && a.Has("multiply_linear_by_lr") && a.Bool("multiply_linear_by_lr") {
			b = notNegative("lr")
		}
		if k.indices != dense || !a.Has("multiply_linear_by_lr") { // TensorFlow lets the dense FTRL ops take any value.
			k.bounds[f.inputAt(b.input)] = b
		}
	}
	return op.Kernel{Shape: k.rule, Run: k.run}
}

func (k *kernel) rule(s *op.Shapes) {
	for i := k.variables; i < s.NumInputs(); i++ {
		if i != k.gradient && i != k.indices {
			s.Ranked(i, 0)
		}
	}
	if k.indices != dense {
		s.Ranked(k.indices, 1)
	}
	shape := s.Held(0)
	if s.NumOutputs() > 0 {
		s.Same(0, 0)
		shape = s.Partial(0)
	}
	if !shape.Ranked {
		return
	}
	k.checkGradient(s, shape.Dims)
}

func (k *kernel) checkGradient(s *op.Shapes, variable tensor.Shape) {
	want := variable
	if k.indices != dense {
		if len(variable) == 0 {
			status.Refusef("var must have rank 1 or more, got a scalar")
		}
		want = append(append(s.Dims(len(variable))[:0], s.Ranked(k.indices, 1)...), variable[1:]...)
	}
	if got := s.Partial(k.gradient); !got.Admits(want) {
		status.Refusef("for var of shape %v, %s must have shape %v, got %v", variable, s.Name(k.gradient), want, got)
	}
}

func (k *kernel) checkBounds(c *op.Call) {
	for i := k.variables; len(k.bounds) > 0 && i < c.NumInputs(); i++ {
		if b, bounded := k.bounds[i]; bounded {
			if x := tensor.Data[float64](c.Converted(c.In(i), tensor.Float64))[0]; !b.holds(x) {
				status.Refusef("%s must %s, got %v", b.input, b.must, x)
			}
		}
	}
}

func (k *kernel) run(c *op.Call) {
	if c.NumOutputs() > 0 {
		c.SetOut(0, c.In(0))
	}
	var room [maxVariables]*resource.Variable
	variables := room[:k.variables]
	for i := range variables {
		variables[i] = op.Resource[*resource.Variable](c, i)
	}
	k.checkBounds(c)
	var ports addresses
	for i, input := range c.Inputs() {
		ports[i] = input.Pointer()
	}
	resource.UpdateAll(variables, func() {
		first := variables[0].Updating()
		for i, variable := range variables {
			value := variable.Updating()
			if value.DType() != k.dtype || !value.Shape().Equal(first.Shape()) {
				status.Refusef("%s must be %v%v, and holds %v", c.Name(i), k.dtype, first.Shape(), value)
			}
			ports[i] = value.Pointer()
		}
		k.checkGradient(&c.Shapes, first.Shape())
		if k.indices == dense {
			k.update(c.Team(), &ports, first.Count())
			return
		}
		k.updateRows(c, ports, first.Shape())
	})
}

// update changes count neighbouring elements of the variables.
func (k *kernel) update(team parallel.Team, ports *addresses, count int) {
	if count > 0 {
		layout := k.program.Dense(count)
		layout.Run(team, ports[:])
	}
}
