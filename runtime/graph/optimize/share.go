package optimize

import (
	"encoding/binary"
	"slices"
	"strconv"

	"google.golang.org/protobuf/proto"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

const (
	// These are the sizes of the largest constants that are compared by their elements. Masks repeat, and weights do not.
	maxComparedBytes     = 64
	maxComparedMaskBytes = 1 << 20
	// maxAlike bounds the search among nodes that differ in their attributes alone.
	maxAlike = 8
)

// shareSubexpressions replaces each pure node that repeats an earlier one by that one.
func shareSubexpressions(body *graph.Body) {
	earlier, ids := map[string][]*graph.Node{}, map[*graph.Node]int{}
	var key []byte
	body.Rewrite(func(n *graph.Node, emit func(*graph.Node)) *graph.Replacement {
		ids[n] = len(ids)
		key = appendIdentity(key[:0], n, ids)
		if len(key) > 0 {
			alike := earlier[string(key)]
			isSame := func(other *graph.Node) bool { return n.Role == graph.Const || sameAttrs(n, other) }
			if i := slices.IndexFunc(alike, isSame); i >= 0 {
				outputs := make([]graph.Output, len(n.Types))
				for o := range outputs {
					outputs[o] = alike[i].Out(o)
				}
				replacement := graph.Bypass(n, outputs...)
				replacement.After = slices.DeleteFunc(slices.Clone(n.Controls), isGuarded) // The earlier node has these too.
				return replacement
			}
			if len(alike) < maxAlike {
				earlier[string(key)] = append(alike, n)
			}
		}
		emit(n)
		return nil
	})
}

// appendIdentity appends what equal nodes have in common, or nothing for a node that is like no other.
func appendIdentity(key []byte, n *graph.Node, ids map[*graph.Node]int) []byte {
	switch {
	case n.Role == graph.Const && n.Value != nil && isCompared(n.Value):
		key = append(key, 0, byte(n.Value.DType()), byte(n.Value.Rank())) //nolint:gosec // Both are below 256.
		for _, size := range n.Value.Shape() {
			key = binary.AppendVarint(key, int64(size))
		}
		key = append(key, comparedBytes(n.Value)...)
	case n.Role == graph.Kernel && n.IsPure() && !slices.ContainsFunc(n.Inputs, isReference):
		key = append(append(key, n.Op()...), 0)
		for _, input := range n.Inputs {
			key = binary.AppendVarint(binary.AppendVarint(key, int64(ids[input.Node])), int64(input.Index))
		}
	default:
		return key
	}
	for _, control := range n.Controls {
		if control.Guarded {
			key = binary.AppendVarint(key, int64(-1-ids[control]))
		}
	}
	return key
}

func isReference(o graph.Output) bool { return o.DType().IsRef() }

func isGuarded(n *graph.Node) bool { return n.Guarded }

func isCompared(value *tensor.Tensor) bool {
	if value.DType() == tensor.String {
		return value.Count() == 1 && len(tensor.Data[string](value)[0]) <= maxComparedBytes
	}
	return value.DType().Size() > 0 && len(value.Bytes()) <= maxComparedBytes ||
		value.DType() == tensor.Bool && value.Count() <= maxComparedMaskBytes
}

func comparedBytes(value *tensor.Tensor) []byte {
	if value.DType() == tensor.String {
		return strconv.AppendQuote(nil, tensor.Data[string](value)[0])
	}
	return value.Bytes()
}

// sameAttrs ignores the shapes that an exporter has recorded, which no run looks at.
func sameAttrs(a, b *graph.Node) bool {
	covers := func(all, some op.Values) bool {
		for name, value := range some {
			if other := all[name]; name != "_output_shapes" && other != value && !proto.Equal(other, value) {
				return false
			}
		}
		return true
	}
	return covers(a.Attrs, b.Attrs) && covers(b.Attrs, a.Attrs)
}
