package layer

import (
	"slices"

	"libtfgo/runtime/compute/prim"
)

const floatSize = 4

// place is where a step finds or leaves a block.
type place struct {
	kind  placeKind
	index int
}

type placeKind int

const (
	inFirstOutput placeKind = iota
	inOperand
	inConstant
	inTemporary
)

type chainStep struct {
	*function
	dst  place
	args []place
}

var floatOne = []float32{1}

func (s *chainStep) run(dst prim.Span, in *prim.Operands) {
	if len(s.args) > 1 || in[0].Count == dst.Count {
		s.loop.Run(dst, *in)
		return
	}
	// A loop of one operand does not repeat a single element, but a product does.
	chainFunctions()["Mul"].loop.Run(dst, prim.Operands{in[0], prim.SliceSpan(floatOne)})
	s.loop.Run(dst, prim.Operands{dst})
}

// countUses returns how often each value is read on the way to the outputs. Being an output counts as one use.
func countUses(nodes []formulaNode, outputs []Value) []int {
	uses := make([]int, len(nodes))
	for _, v := range outputs {
		uses[v]++
	}
	for v, node := range slices.Backward(nodes) {
		if uses[v] > 0 {
			for _, arg := range node.args {
				uses[arg]++
			}
		}
	}
	return uses
}

// simplify replaces small powers with products, and joins a product to the sum that is its only use.
func simplify(nodes []formulaNode, outputs []Value) {
	uses, named := countUses(nodes, outputs), chainFunctions()
	for v, node := range nodes {
		switch node.function {
		case named["Pow"]:
			if power := nodes[node.args[1]]; power.isConstant() && wholePowers[power.number] != "" {
				nodes[v] = formulaNode{function: named[wholePowers[power.number]], args: node.args[:1]}
			}
		case named["AddV2"]:
			for side, arg := range node.args {
				if product := nodes[arg]; product.function == named["Mul"] && uses[arg] == 1 {
					nodes[v] = formulaNode{function: named[mulAdd], args: []Value{product.args[0], product.args[1], node.args[1-side]}}
				}
			}
		}
	}
}

var wholePowers = map[float32]string{1: "Identity", 2: "Square", 3: cube}

// schedule makes a step of each op that an output needs. A temporary is reused as soon as its value has been read.
func (c *Chain) schedule(nodes []formulaNode, outputs []Value) {
	uses, places := countUses(nodes, outputs), make([]place, len(nodes))
	var free []place
	for v, node := range nodes {
		switch {
		case uses[v] == 0:
		case node.input > 0:
			places[v] = place{inOperand, node.input - 1}
		case node.isConstant():
			places[v] = place{inConstant, len(c.constants)}
			c.constants = append(c.constants, node.number)
		default:
			var args []place
			for _, arg := range node.args {
				args = append(args, places[arg])
				uses[arg]--
				if uses[arg] == 0 && places[arg].kind == inTemporary {
					free = append(free, places[arg])
				}
			}
			if o := slices.Index(outputs, Value(v)); o >= 0 {
				places[v] = c.outputPlace(o)
			} else if len(free) > 0 {
				places[v], free = free[len(free)-1], free[:len(free)-1]
			} else {
				places[v] = place{inTemporary, c.temporaries}
				c.temporaries++
			}
			c.addStep(node.function, places[v], args...)
		}
	}
	for o, v := range outputs {
		if places[v] != c.outputPlace(o) {
			c.addStep(chainFunctions()["Identity"], c.outputPlace(o), places[v])
		}
	}
}

func (c *Chain) outputPlace(o int) place {
	if o == 0 {
		return place{kind: inFirstOutput}
	}
	return place{inOperand, c.inputs + o - 1}
}

func (c *Chain) addStep(f *function, dst place, args ...place) {
	c.steps = append(c.steps, chainStep{f, dst, args})
	c.loop.Cost += f.loop.Cost
}
