package optimize

import (
	"fmt"
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
)

// The layers of a Transformer differ only in their weights. What the first works out for a new length of sequence
// therefore serves the others too.

// sharedBindings is newBindings for a bind whose result holds no weights. Particulars are plain data: whatever bind
// depends on beyond the ops, their edges, and the shapes and integers that they read.
func sharedBindings[T any](f *fuser, u *unfused, bind func(actualShapes) *T, particulars ...any) *bindings[T] {
	b := newBindings(u, bind)
	hasUnknownSizes := func(o graph.Output) bool { return !shapeOf(o).Known() }
	if !slices.ContainsFunc(u.inputs, hasUnknownSizes) { // There will be just one binding.
		return b
	}
	key := fmt.Sprint(u.outline(), particulars)
	for _, earlier := range f.alike[key] {
		if other, ok := earlier.(*bindings[T]); ok && slices.EqualFunc(u.nodes, other.nodes, sameAttrs) {
			b.recent = other.recent
			return b
		}
	}
	if len(f.alike[key]) < maxAlike {
		f.alike[key] = append(f.alike[key], b)
	}
	return b
}

// outline describes the ops of a group and what each reads, but not their attributes.
func (u *unfused) outline() string {
	text := fmt.Append(nil, u.holdsSizes)
	for _, n := range u.nodes {
		text = append(text, n.Op()...)
		for _, input := range n.Inputs {
			text = fmt.Append(append(text, ';'), slices.Index(u.nodes, input.Node), input.Index)
			if !slices.Contains(u.nodes, input.Node) {
				text = u.appendOutsider(text, input)
			}
		}
	}
	return string(text)
}

// appendOutsider appends what a shape rule may learn of an input that comes from outside the group.
func (u *unfused) appendOutsider(text []byte, input graph.Output) []byte {
	static := input.Static()
	text = fmt.Append(text, ":", slices.Index(u.inputs, input), static.Held)
	if u.fixed[input] != nil {
		text = fmt.Append(text, static.Shape)
	}
	switch value := static.Value; {
	case value == nil || value.DType().Is(tensor.Floats):
		return text
	case isCompared(value):
		return fmt.Appendf(text, "%x", comparedBytes(value))
	default:
		return fmt.Appendf(text, "%p", value)
	}
}
