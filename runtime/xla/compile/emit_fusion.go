package compile

import (
	"slices"

	"libtfgo/runtime/base/tensor"
)

// mode is how an instruction of a fusion sees its slots.
type mode int

const (
	perElement mode = iota
	perRow
	folding   // From each row to one element.
	spreading // From one element to a whole row.
)

// instruction is one loop of a fusion. Its slots count the step's operands, and then its temporaries.
type instruction struct {
	mode            mode
	function        function
	result, operand tensor.DType
	dst             int
	args            []int
}

// The params of a fusion are its rows and their width, and then these numbers for each instruction.
func (in instruction) appendTo(params []int) []int {
	return append(append(params, int(in.mode), int(in.function), int(in.result), int(in.operand), in.dst, len(in.args)), in.args...)
}

// instructionHeader is how many numbers come before the arguments. The last of them counts those.
const instructionHeader = 6

func readInstructions(params []int) (code []instruction) {
	for p := params[2:]; len(p) > 0; p = p[instructionHeader+p[5]:] {
		code = append(code, instruction{mode(p[0]), function(p[1]), tensor.DType(p[2]), tensor.DType(p[3]), p[4], p[instructionHeader:][:p[5]]})
	}
	return code
}

// fuser writes the instructions of a group. Until finish, temporary t has the slot -1-t, and is written only once.
type fuser struct {
	*emitter
	group       *group
	code        []instruction
	loaded      []value // What each operand is.
	slots       map[*node]int
	spread      map[*node]int
	temporaries int
}

func (e *emitter) fusion(g *group) {
	f := fuser{emitter: e, group: g, slots: map[*node]int{}, spread: map[*node]int{}}
	start, absorbed := e.tick(), map[*node]bool{}
	for _, n := range g.nodes {
		if i := f.productIn(n); i >= 0 {
			product := n.inputs[i].node
			n.inputs, n.params = append(slices.Clone(product.inputs), n.inputs[1-i]), []int{int(fnMulAdd)}
			absorbed[product] = true
		}
	}
	for _, n := range g.nodes {
		if !absorbed[n] {
			f.compute(n, start)
		}
	}
	operands, end := e.operands(f.loaded), e.tick()
	for i, o := range operands {
		// Only what is read in step with the writing can be overwritten by the same fusion.
		o.storage.last = end
		if !f.loaded[i].isWhole() {
			o.storage.read = end
		}
		operands[i].view = o.merged()
	}
	e.steps = append(e.steps, step{kernel: kernelMap, operands: operands, params: f.finish()})
}

// productIn returns which input of a sum is a product that nothing else reads, or -1.
func (f *fuser) productIn(n *node) int {
	if n.function() != fnAdd || n.dtype != tensor.Float32 && n.dtype != tensor.Float64 {
		return -1
	}
	return slices.IndexFunc(n.inputs, func(v value) bool {
		return v.node.group == f.group && v.node.function() == fnMul && v.node.dtype == n.dtype && len(v.node.uses) == 1 && v.isWhole()
	})
}

func (f *fuser) temporary() int {
	f.temporaries++
	return -f.temporaries
}

func (f *fuser) load(v value) int {
	slot := slices.IndexFunc(f.loaded, func(other value) bool { return other.node == v.node && other.sameAs(v) })
	if slot < 0 {
		slot, f.loaded = len(f.loaded), append(f.loaded, v)
	}
	return slot
}

func (f *fuser) slotOf(v value) int {
	slot, inside := f.slots[v.node]
	switch {
	case !inside:
		return f.load(v)
	case v.isWhole():
		return slot
	case f.spread[v.node] == 0:
		f.spread[v.node] = f.temporary()
		f.code = append(f.code, instruction{spreading, fnNone, v.dtype, v.dtype, f.spread[v.node], []int{slot}})
	}
	return f.spread[v.node]
}

func (f *fuser) compute(n *node, start int) {
	in := instruction{function: function(n.params[0]), result: n.dtype, operand: n.inputs[len(n.inputs)-1].dtype}
	if n.kernel == kernelFold {
		in.mode = folding
	} else if n.count < f.group.rows*f.group.width {
		in.mode = perRow
	}
	now := f.tick()
	for _, v := range n.inputs {
		in.args = append(in.args, f.slotOf(v))
		if v.node.storage != nil {
			v.node.storage.read = now
		}
	}
	if n.leavesGroup() {
		n.storage = f.allocate(n.bytes())
		n.storage.first, n.storage.written = start, now
		in.dst = f.load(n.whole(n.count))
	} else {
		in.dst = f.temporary()
	}
	f.slots[n], f.code = in.dst, append(f.code, in)
}

// finish has temporaries share slots, so that few are in the cache, and returns the step's params.
func (f *fuser) finish() []int {
	lastRead, slots := make([]int, f.temporaries), make([]int, f.temporaries)
	for i, in := range f.code {
		for _, arg := range in.args {
			if arg < 0 {
				lastRead[-1-arg] = i
			}
		}
	}
	var free []int
	params, next := []int{f.group.rows, f.group.width}, len(f.loaded)
	for i, in := range f.code {
		if in.dst < 0 {
			if len(free) == 0 {
				free, next = append(free, next), next+1
			}
			slots[-1-in.dst], free = free[len(free)-1], free[:len(free)-1]
			in.dst = slots[-1-in.dst]
		}
		for k, arg := range in.args {
			if arg >= 0 {
				continue
			}
			in.args[k] = slots[-1-arg]
			if lastRead[-1-arg] == i {
				free, lastRead[-1-arg] = append(free, in.args[k]), -1
			}
		}
		params = in.appendTo(params)
	}
	return params
}
