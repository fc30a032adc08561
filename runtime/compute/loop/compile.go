package loop

import (
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
)

// Code returns the instructions that the written ports need. Each rounds as its operation does alone.
func (b *Builder) Code() Code {
	c := compiler{Code: Code{Ports: b.ports}, nodes: slices.Clone(b.nodes), spreadOf: map[Value]int{}}
	c.joinProducts()
	c.slots = make([]int, len(c.nodes))
	reads := countReads(c.nodes)
	for v, n := range c.nodes {
		if n.constant != nil && reads[v] > 0 {
			c.slots[v] = len(c.Ports) + len(c.Constants)
			c.Constants = append(c.Constants, n.constant)
		}
	}
	for v, n := range c.nodes {
		switch {
		case n.isOperation() && reads[v] > 0:
			c.emit(Value(v))
		case n.constant == nil:
			c.slots[v] = n.port
		}
	}
	c.shareTemporaries()
	return c.Code
}

// compiler writes the instructions. Until shareTemporaries, temporary t has the slot -1-t and is written only once.
type compiler struct {
	Code
	nodes       []node
	slots       []int
	spreadOf    map[Value]int
	temporaries int
}

// countReads returns how often each value is read on the way to the ports. Being written to one counts as a read.
func countReads(nodes []node) []int {
	reads := make([]int, len(nodes))
	for v, n := range slices.Backward(nodes) {
		if n.isOperation() && n.port != noPort {
			reads[v]++
		}
		if reads[v] > 0 {
			for _, arg := range n.args {
				reads[arg]++
			}
		}
	}
	return reads
}

// joinProducts saves a pass over the block for each product that is only added to something.
func (c *compiler) joinProducts() {
	reads, lastWrite := countReads(c.nodes), Value(-1)
	for v := range c.nodes {
		sum := &c.nodes[v]
		isJoinable := func(arg Value) bool { // A product cannot move past a write, which may change its factors.
			product := &c.nodes[arg]
			return product.computes(prim.OpMul) && reads[arg] == 1 && arg > lastWrite &&
				product.level == sum.level && product.result == sum.operand
		}
		if sum.computes(prim.OpAdd) && (sum.operand == tensor.Float32 || sum.operand == tensor.Float64) {
			if i := slices.IndexFunc(sum.args, isJoinable); i >= 0 {
				sum.operation, sum.args = prim.OpMulAdd, append(slices.Clone(c.nodes[sum.args[i]].args), sum.args[1-i])
			}
		}
		if sum.isOperation() && sum.port != noPort {
			lastWrite = Value(v)
		}
	}
}

func (c *compiler) temporary() int {
	c.temporaries++
	return -c.temporaries
}

func (c *compiler) emit(v Value) {
	n := &c.nodes[v]
	in := Instruction{Mode: n.mode, Operation: n.operation, Result: n.result, Operand: n.operand, Dst: n.port}
	for _, arg := range n.args {
		slot := c.slots[arg]
		if n.mode == EachElement && c.nodes[arg].level == PerRow {
			slot = c.spread(arg)
		}
		in.Args = append(in.Args, slot)
	}
	if n.port == noPort {
		in.Dst = c.temporary()
	}
	c.slots[v] = in.Dst
	c.Instructions = append(c.Instructions, in)
}

func (c *compiler) spread(v Value) int {
	if c.spreadOf[v] == 0 {
		c.spreadOf[v] = c.temporary()
		dtype := c.nodes[v].result
		in := Instruction{Spread, prim.OpCopy, dtype, dtype, c.spreadOf[v], []int{c.slots[v]}}
		c.Instructions = append(c.Instructions, in)
	}
	return c.spreadOf[v]
}

// shareTemporaries reuses a slot once its value has been read, so that few blocks are in the cache. A uniform value
// keeps a slot to itself.
func (c *compiler) shareTemporaries() {
	lastRead, slots := make([]int, c.temporaries), make([]int, c.temporaries)
	for i, in := range c.Instructions {
		for _, arg := range in.Args {
			if arg < 0 && lastRead[-1-arg] >= 0 {
				lastRead[-1-arg] = i
			}
		}
		if in.Mode == Once && in.Dst < 0 {
			lastRead[-1-in.Dst] = -1
		}
	}
	var free []int
	next := len(c.Ports) + len(c.Constants)
	for i := range c.Instructions {
		in := &c.Instructions[i]
		if in.Dst < 0 {
			if len(free) == 0 || in.Mode == Once {
				free = append(free, next)
				next++
			}
			slots[-1-in.Dst], free = free[len(free)-1], free[:len(free)-1]
			in.Dst = slots[-1-in.Dst]
		}
		for k, arg := range in.Args {
			if arg >= 0 {
				continue
			}
			in.Args[k] = slots[-1-arg]
			if lastRead[-1-arg] == i {
				free, lastRead[-1-arg] = append(free, in.Args[k]), -1
			}
		}
	}
}
