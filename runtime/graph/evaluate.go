package graph

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

// Evaluate returns the value of an output that depends only on constants and known shapes, or nil for any other.
func Evaluate(output Output) (_ *tensor.Tensor, err error) {
	defer status.Catch(&err)
	isKnown := func(o Output) bool { return o.Static().Value != nil }
	if isKnown(output) {
		return output.Static().Value.Clone()
	}
	order := postOrder([]*Node{output.Node}, func(n *Node) (needed []*Node) {
		for _, input := range n.Inputs {
			if !isKnown(input) {
				needed = append(needed, input.Node)
			}
		}
		return needed
	})
	needsRun := func(n *Node) bool { return !n.isComputable() && (n.Role != Const || !n.IsPure()) }
	if slices.ContainsFunc(order, needsRun) {
		return nil, nil
	}
	values := map[*Node][]*tensor.Tensor{}
	defer func() {
		for _, results := range values {
			tensor.ReleaseAll(results)
		}
	}()
	for _, n := range order {
		var args []*tensor.Tensor
		for _, input := range n.Inputs {
			switch {
			case isKnown(input):
				args = append(args, input.Static().Value)
			case values[input.Node] == nil: // An edit has made a cycle.
				return nil, nil
			default:
				args = append(args, values[input.Node][input.Index])
			}
		}
		values[n] = status.Must(n.Compute(&op.Env{}, args))
	}
	return values[output.Node][output.Index].Retain(), nil
}

// Compute runs a node outside any executor. The caller keeps its references to args.
func (n *Node) Compute(env *op.Env, args []*tensor.Tensor) (_ []*tensor.Tensor, err error) {
	instance := n.Instance
	if instance == nil {
		if instance, err = n.Instantiate(); err != nil {
			return nil, n.Explain(err)
		}
	}
	inputs, results := make([]*tensor.Tensor, len(args)), make([]*tensor.Tensor, len(n.Types))
	for i, arg := range args {
		inputs[i] = arg.Retain()
	}
	return results, new(op.Call).Run(instance, env, inputs, results)
}

// postOrder returns the items that the roots lead to, each after those that it leads to except along a cycle.
func postOrder[T comparable](roots []T, next func(T) []T) (order []T) {
	type visit struct {
		item T
		rest []T
	}
	seen, stack := map[T]bool{}, []visit{{rest: roots}}
	for {
		top := &stack[len(stack)-1]
		switch {
		case len(top.rest) > 0:
			item := top.rest[0]
			top.rest = top.rest[1:]
			if !seen[item] {
				seen[item] = true
				stack = append(stack, visit{item, next(item)})
			}
		case len(stack) == 1:
			return order
		default:
			order, stack = append(order, top.item), stack[:len(stack)-1]
		}
	}
}
