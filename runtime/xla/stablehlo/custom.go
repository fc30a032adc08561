package stablehlo

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/xla/hlo"
)

// nativeOpcodes has the opcodes for functions of one operand in the dialects mhlo and chlo.
var nativeOpcodes = []string{"erf", "tan", "asin", "acos", "sinh", "cosh", "asinh", "acosh", "atanh"}

// nativeFunction returns what translates a function of mhlo or chlo, given its own attributes, or nil. Those come as
// custom calls or as composites.
func nativeFunction(name string) func(*site, attributes) []value {
	switch dialect, function, _ := strings.Cut(name, "."); {
	case dialect != "mhlo" && dialect != "chlo":
	case function == "topk" || function == "top_k":
		return func(s *site, own attributes) []value {
			largest := own.get("largest")
			return s.TopK(s.operand(0), int(own.get("k").integer()), largest.entry == nil || largest.integer() != 0)
		}
	case slices.Contains(nativeOpcodes, function):
		return func(s *site, _ attributes) []value { return one(s.Apply(function, s.x...)) }
	}
	return nil
}

// customCallOf returns what translates a custom call, or nil if its target is not implemented.
func customCallOf(target string) func(*site) []value {
	switch target {
	case "shape_assertion":
		return assertShapes
	case "stablehlo.dynamic_reduce_window":
		return computedReduceWindow
	case "stablehlo.dynamic_rng_bit_generator":
		return randomBits
	case "stablehlo.dynamic_top_k":
		return func(s *site) []value { return s.TopK(s.operand(0), s.knownNumber(1), true) }
	case "ApproxTopK", "stablehlo.dynamic_approx_top_k":
		return approximateTopK
	}
	if native := nativeFunction(target); native != nil {
		return func(s *site) []value { return native(s, s.get("mhlo.attributes").fields()) }
	}
	if hlo.HasCustomCall(target) {
		return passCustomCall
	}
	return olderLapack(target)
}

func customCall(s *site) []value {
	target := s.get("call_target_name").text()
	translate := customCallOf(target)
	if translate == nil {
		status.Throw(status.Unimplementedf("the custom call %.200q is not implemented", target))
	}
	return translate(s)
}

// config returns the attributes that a custom call has for its target.
func (s *site) config() attributes {
	return append(s.get("mhlo.backend_config").fields(), s.get("backend_config").fields()...)
}

// takeResultShapes returns the shapes of a custom call's results, and removes the operands that only hold those. Older
// modules have the results in one tuple.
func (s *site) takeResultShapes() (shapes []hlo.Shape, inTuple bool) {
	types := make([]Type, len(s.op.Results))
	for i := range types {
		types[i] = s.resultType(i)
	}
	inTuple = len(types) == 1 && len(types[0].Elements) > 0
	if inTuple {
		types = types[0].Elements
	}
	places := s.get("indices_of_shape_operands")
	if places.entry == nil {
		return slicex.Map(types, Type.static), inTuple
	}
	operands := places.ints()
	if len(operands) != len(types) {
		status.Refusef("it has %d results, and the operands %v for their shapes", len(types), operands)
	}
	for i, operand := range operands {
		shapes = append(shapes, hlo.Array(types[i].DType, s.known(operand)...))
	}
	for _, operand := range operands {
		s.x[operand] = nil
	}
	s.x = slices.DeleteFunc(s.x, func(v value) bool { return v == nil })
	return shapes, inTuple
}

// callTarget adds a custom call of HLO, with flags in the form that those have there.
func (s *site) callTarget(target string, flags []string, operands []value, results []hlo.Shape) []value {
	config := "{" + strings.Join(flags, ", ") + "}"
	message := &hlo.Message{Opcode: "custom-call", CustomCallTarget: target, BackendConfig: []byte(config)}
	return s.Elements(s.Add(message, hlo.Tuple(results...), operands))
}

func (s *site) tupled(results []value, inTuple bool) []value {
	if inTuple {
		return one(s.Apply("tuple", results...))
	}
	return results
}

// passCustomCall leaves a call to the compiler. The results of a hint need not have known sizes, as it changes none.
func passCustomCall(s *site) []value {
	target := s.get("call_target_name").text()
	isDynamic := func(i int) bool { return !s.resultType(i).IsStatic() }
	if hlo.IsHint(target) && slices.ContainsFunc(hlo.OtherAxes(len(s.op.Results)), isDynamic) {
		return s.x[:min(len(s.op.Results), len(s.x))]
	}
	var flags []string
	for _, flag := range s.config() {
		if flag.is(integerAttribute, booleanAttribute) {
			flags = append(flags, fmt.Sprintf("%s = %d", flag.name, flag.integer()))
		}
	}
	shapes, inTuple := s.takeResultShapes()
	if strings.HasSuffix(target, "trsm_ffi") && len(s.x) == 3 { // JAX used to pass a factor for the right side.
		s.x = []value{s.x[0], s.scaled(s.x[1], s.x[2])}
	}
	return s.tupled(s.callTarget(target, flags, s.x, shapes), inTuple)
}

func (s *site) scaled(x, factor value) value {
	return s.Apply("multiply", x, s.Broadcast(factor, x.Shape.Dims))
}

// assertShapes fails with the module's own message, in which {0} stands for the first operand after the condition.
func assertShapes(s *site) []value {
	if s.skipAssertions || s.knownNumber(0) != 0 {
		return nil
	}
	var replacements []string
	for i := range s.x[1:] {
		replacements = append(replacements, "{"+strconv.Itoa(i)+"}", strconv.Itoa(s.knownNumber(i+1)))
	}
	message := strings.NewReplacer(replacements...).Replace(s.get("error_message").text())
	status.Throw(explained{status.Invalidf("a shape assertion has failed: %s", message)})
	return nil
}

// computedReduceWindow has the properties of its window as its last operands.
func computedReduceWindow(s *site) []value {
	first := len(s.x) - 5
	window := hlo.WindowSpec{
		Sizes: s.known(first), Strides: s.known(first + 1), BaseDilations: s.known(first + 2),
		WindowDilations: s.known(first + 3), Padding: s.known(first + 4),
	}
	s.x = s.x[:first]
	return s.reduceWith(&hlo.Message{Opcode: "reduce-window", Window: window.Proto()}, s.calledComputation())
}

// approximateTopK gives the exact answer. Its operands are arrays, as many initial values, and perhaps k.
func approximateTopK(s *site) []value {
	config, arrays := s.config(), len(s.op.Results)
	axis, count := config.get("reduction_dim").integer(), 0
	switch {
	case s.get("indices_of_shape_operands").entry != nil || s.resultType(0).IsStatic():
		shapes, _ := s.takeResultShapes()
		if len(shapes) == 0 || axis < 0 || axis >= int64(shapes[0].Rank()) {
			status.Refusef("its results %v have no dimension %d", shapes, axis)
		}
		count = shapes[0].Dims[axis]
	case len(s.x) > 2*arrays:
		count = s.knownNumber(2 * arrays)
	default:
		count = int(config.get("top_k").integer())
	}
	message := &hlo.Message{Opcode: "sort", Dimensions: []int64{axis}}
	sorted := s.Elements(s.Add(message, hlo.Shape{}, s.x[:min(arrays, len(s.x))], s.calledComputation()))
	return slicex.Map(sorted, func(x value) value { return s.SliceAlong(x, int(axis), 0, count) })
}
