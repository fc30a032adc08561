package grad

import (
	"strings"

	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// rule returns the gradients of a node's first inputs, given those of its outputs.
type rule func(*step) []value

// partial returns the gradient of one input.
type partial func(*step) value

// step is the node that a rule is applied to.
type step struct {
	*builder
	pass *pass
	node *graph.Node
	// in and out are the node's tensors. dys holds the gradient of each output; at least one is not none.
	in, out, dys []value
	// x, y and dy are the first of each.
	x, y, dy value
}

var rules = map[string]rule{}

// stopsGradient lists the ops whose outputs count as constants. Outputs that are not floating point need no entry.
var stopsGradient = map[string]bool{}

func init() {
	for name := range strings.FieldsSeq(`
		StopGradient ZerosLike OnesLike OneHot Range LinSpace EditDistance
		Shape ShapeN Rank Size VariableShape BroadcastArgs BroadcastGradientArgs ConcatOffset InvertPermutation
		Floor Ceil Round Rint FloorDiv TruncateDiv ArgMax ArgMin
		NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3 NonMaxSuppressionV4 NonMaxSuppressionV5
		CombinedNonMaxSuppression CTCGreedyDecoder CTCBeamSearchDecoder
		RandomUniform RandomStandardNormal TruncatedNormal Multinomial`) {
		stopsGradient[name] = true
	}
}

// Defined reports whether gradients flow through the op of that name.
func Defined(name string) bool { return rules[name] != nil }

// defineAll gives the ops, whose names are separated by spaces, one rule for all their inputs.
func defineAll(names string, r rule) {
	for name := range strings.FieldsSeq(names) {
		rules[name] = r
	}
}

// define gives the ops a formula for each input, or nil. Only the formulas that are needed add nodes.
// They use the gradient of the first output alone.
func define(names string, partials ...partial) {
	defineAll(names, func(s *step) []value {
		gradients := make([]value, len(partials))
		for i, formula := range partials {
			if formula != nil && s.dy != none && s.wants(i) {
				gradients[i] = formula(s)
			}
		}
		return gradients
	})
}

func (s *step) wants(i int) bool { return s.pass.varies[s.in[i]] }

func (s *step) flag(name string) bool { return s.node.Attrs[name].GetB() }

func (s *step) number(name string) int { return int(s.node.Attrs[name].GetI()) }

// dense returns the gradients of all outputs, with zeros where there is none.
func (s *step) dense() []value {
	dys := make([]value, len(s.dys))
	for i, dy := range s.dys {
		dys[i] = dy
		if dy == none {
			dys[i] = s.op("ZerosLike", s.out[i])
		}
	}
	return dys
}

// siblings adds an op and returns its outputs. The op copies the attributes that it shares with the node, except
// dtypes.
func (s *step) siblings(name string, args ...any) []value {
	shared := attrs{}
	for _, def := range op.Lookup(name).Attr {
		if given := s.node.Attrs[def.Name]; given != nil && def.Type != "type" {
			shared[def.Name] = given
		}
	}
	return s.ops(name, append([]any{shared}, args...)...)
}

func (s *step) sibling(name string, args ...any) value { return s.siblings(name, args...)[0] }

func unchanged(s *step) value { return s.dy }
