package hlo

import (
	"slices"
	"strconv"
	"strings"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/xla/lapack"
)

// The kinds of fft.
const (
	FourierForward = iota
	FourierInverse
	FourierReal
	FourierInverseReal
)

// The ways in which a triangular-solve reads its matrix.
const (
	NotTransposed = iota + 1
	Transposed
	Adjoint
)

// partners maps a complex dtype to that of its parts, and back.
var partners = tensor.Table[tensor.DType]{
	tensor.Complex64: tensor.Float32, tensor.Float32: tensor.Complex64,
	tensor.Complex128: tensor.Float64, tensor.Float64: tensor.Complex128,
}

// FourierShape returns the result of an fft of x, and reports whether x suits the kind and the lengths.
func FourierShape(kind int, x Shape, lengths []int) (_ Shape, ok bool) {
	batch := x.Rank() - len(lengths)
	if len(lengths) == 0 || batch < 0 || partners[x.DType] == tensor.Invalid || slices.Min(lengths) < 0 {
		return x, false
	}
	samples := slices.Concat(x.Dims[:batch], lengths)
	spectrum, last := slices.Clone(samples), x.Rank()-1
	spectrum[last] = samples[last]/2 + min(samples[last], 1)
	isComplex := x.DType.Is(tensor.Complexes)
	switch kind {
	case FourierForward, FourierInverse:
		return x, isComplex && x.Dims.Equal(samples)
	case FourierReal:
		return Array(partners[x.DType], spectrum...), !isComplex && x.Dims.Equal(samples)
	case FourierInverseReal:
		return Array(partners[x.DType], samples...), isComplex && x.Dims.Equal(spectrum)
	}
	return x, false
}

func inferFourier(in *Instruction) Shape {
	result, ok := FourierShape(int(in.FftType), in.array(0), Ints(in.FftLength))
	require(ok, "a transform of the kind %d and the lengths %v does not suit %v", in.FftType, in.FftLength, in.array(0))
	return result
}

// squares returns the shape of an operand that holds square matrices.
func (in *Instruction) squares(i int) Shape {
	a := in.typed(i, inexact)
	require(a.Rank() >= 2 && a.Dims[a.Rank()-1] == a.Dims[a.Rank()-2], "operand %d is %v, and must be square", i, a)
	return a
}

func inferTriangularSolve(in *Instruction) Shape {
	a, b, options := in.squares(0), in.array(1), in.TriangularSolveOptions
	require(options.GetTransposeA() >= NotTransposed && options.GetTransposeA() <= Adjoint,
		"transpose_a is %d, which does not exist", options.GetTransposeA())
	dims, free := slices.Clone(a.Dims), a.Rank()-2
	if options.GetLeftSide() {
		free++
	}
	if b.Rank() == a.Rank() {
		dims[free] = b.Dims[free]
	}
	in.expect(1, a.sized(dims...))
	return b
}

// hints are the custom calls that say where or how to keep their operands, and give them back.
var hints = []string{
	"Sharding", "SPMDFullToShardShape", "SPMDShardToFullShape", "LayoutConstraint", "annotate_device_placement",
	"MoveToHost", "MoveToDevice", "xla.sdy.FuncResultSharding", "xla.sdy.GlobalToLocalShape", "xla.sdy.LocalToGlobalShape",
	"xla.sdy.PropagationBarrier", "xla.sdy.ShardingGroup",
}

// Allocation is the custom call that gives an array with any contents.
const Allocation = "AllocateBuffer"

// IsHint reports whether a custom call changes nothing on one device.
func IsHint(target string) bool { return slices.Contains(hints, target) }

// HasCustomCall reports whether a target is implemented.
func HasCustomCall(target string) bool {
	return IsHint(target) || target == Allocation || lapack.Has(target)
}

func inferCustomCall(in *Instruction) Shape {
	switch target := in.CustomCallTarget; {
	case !HasCustomCall(target):
		status.Throw(status.Unimplementedf("the custom-call %.200q is not implemented", target))
	case IsHint(target):
		given := Tuple(shapesOf(in.Operands)...)
		if in.Shape.NumLeaves() > 0 && !slices.EqualFunc(given.Leaves(), in.Shape.Leaves(), Shape.Compatible) {
			status.Throw(status.Unimplementedf("%s turns %v into %v, which takes more than one device", target, given, in.Shape))
		}
	case target != Allocation:
		in.Plan()
	}
	return in.Shape
}

// Plan returns that of a custom call of LAPACK.
func (in *Instruction) Plan() *lapack.Plan {
	arrays := func(shape Shape) []lapack.Array {
		return slicex.Map(shape.Leaves(), func(s Shape) lapack.Array { return lapack.Array{DType: s.DType, Dims: s.Dims} })
	}
	flags := readFlags(string(in.BackendConfig))
	return lapack.NewPlan(in.CustomCallTarget, flags, arrays(Tuple(shapesOf(in.Operands)...)), arrays(in.Shape))
}

// readFlags finds the integers and booleans in a dictionary such as "{left = true, uplo = 76 : ui8}".
func readFlags(config string) map[string]int {
	flags := map[string]int{}
	for entry := range strings.SplitSeq(strings.Trim(config, "{}"), ",") {
		name, value, _ := strings.Cut(entry, "=")
		value, _, _ = strings.Cut(strings.NewReplacer("true", "1", "false", "0").Replace(value), ":")
		if number, err := strconv.Atoi(strings.TrimSpace(value)); err == nil {
			flags[strings.TrimSpace(name)] = number
		}
	}
	return flags
}
