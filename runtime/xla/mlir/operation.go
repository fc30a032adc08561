package mlir

import (
	"math"
	"slices"

	"libtfgo/internal/limits"
	"libtfgo/runtime/base/status"
)

// Value is the result of an operation, or an argument of a block.
type Value struct{ Type *Entry }

// Block is a list of operations, each of which reads only earlier values. An empty region is an empty block.
type Block struct {
	Arguments  []*Value
	Operations []*Operation
}

// Operation is a node of the tree. Each of its regions is one block.
type Operation struct {
	*Name
	// Location is an attribute that says where the operation came from. Attributes is a dictionary, or nil.
	Location, Attributes *Entry
	// Properties, unless it is nil, holds the attributes that the dialect defines for the operation. Read a copy.
	Properties        *Cursor
	Operands, Results []*Value
	Regions           []Block
}

// The bits that say which parts an operation has.
const (
	hasAttributes = 1 << iota
	hasResults
	hasOperands
	hasSuccessors
	hasRegions
	hasUseOrders
	hasProperties
)

// scope numbers the values of a region. A region that is not isolated continues after the numbers of the one around it.
type scope struct {
	outer      *scope
	first, end uint64
	depth      int
	values     []*Value
}

func readTop(c *Cursor) Block { return (&scope{end: math.MaxInt32}).block(c) }

func (s *scope) define(c *Cursor, valueType *Entry) *Value {
	if s.first+uint64(len(s.values)) == s.end {
		c.Damaged("a region has more than the %d values that it declares", len(s.values))
	}
	s.values = append(s.values, &Value{valueType})
	return s.values[len(s.values)-1]
}

func (s *scope) operand(c *Cursor) *Value {
	number := c.Uint()
	for number < s.first {
		s = s.outer
	}
	return *item(c, "value", s.values, number-s.first)
}

func (s *scope) block(c *Cursor) (b Block) {
	count, hasArguments := c.flagged()
	if hasArguments {
		b.Arguments = s.arguments(c)
	}
	for range c.fitting(count) {
		b.Operations = append(b.Operations, s.operation(c))
	}
	return b
}

func (s *scope) arguments(c *Cursor) (arguments []*Value) {
	for range c.Count() {
		index, hasLocation := c.Uint(), true
		if c.file.version >= withOptionalPlaces {
			index, hasLocation = index>>1, index&1 != 0
		}
		arguments = append(arguments, s.define(c, item(c, "type", c.file.types, index)))
		if hasLocation {
			c.Attribute()
		}
	}
	if c.file.version >= withUseOrders && c.Byte() != 0 {
		c.skipUseOrders(len(arguments))
	}
	return arguments
}

// skipUseOrders moves past the order in which MLIR lists the uses of some values, which has no meaning.
func (c *Cursor) skipUseOrders(values int) {
	lists := 1
	if values > 1 {
		lists = c.Count()
	}
	for range lists {
		if values > 1 {
			c.Uint()
		}
		length, _ := c.flagged()
		for range c.fitting(length) {
			c.Uint()
		}
	}
}

func (s *scope) operation(c *Cursor) *Operation {
	op := &Operation{Name: item(c, "operation name", c.file.names, c.Uint())}
	parts := c.Byte()
	op.Location = c.Attribute()
	if parts&hasAttributes != 0 {
		op.Attributes = c.Attribute()
	}
	if parts&hasProperties != 0 {
		op.Properties = item(c, "list of properties", c.file.properties, c.Uint())
	}
	var resultTypes []*Entry
	if parts&hasResults != 0 {
		for range c.Count() {
			resultTypes = append(resultTypes, c.Type())
		}
	}
	if parts&hasOperands != 0 {
		for range c.Count() {
			op.Operands = append(op.Operands, s.operand(c))
		}
	}
	if parts&hasSuccessors != 0 {
		c.Damaged("%.80v jumps to other blocks, which StableHLO never does", op.Name)
	}
	if parts&hasUseOrders != 0 {
		c.skipUseOrders(len(resultTypes))
	}
	if parts&hasRegions != 0 {
		op.Regions = s.regions(c)
	}
	// The results are defined last, so that the operation's own regions cannot read them.
	for _, resultType := range resultTypes {
		op.Results = append(op.Results, s.define(c, resultType))
	}
	return op
}

func (s *scope) regions(c *Cursor) (regions []Block) {
	if s.depth == limits.XLANesting {
		status.Refusef("the module's regions are nested more than %d deep", limits.XLANesting)
	}
	count, isIsolated := c.flagged()
	if isIsolated && c.file.version >= withRegionSections {
		_, contents := c.section()
		c = &contents
	}
	for range c.fitting(count) {
		inner := scope{depth: s.depth + 1}
		if !isIsolated {
			inner.outer, inner.first = s, s.end
		}
		regions = append(regions, inner.region(c))
	}
	return slices.Clip(regions)
}

func (s *scope) region(c *Cursor) Block {
	blocks := c.Uint()
	if blocks == 0 {
		return Block{}
	}
	if blocks > 1 {
		c.Damaged("a region has %d blocks, and in StableHLO it has one", blocks)
	}
	s.end = s.first + uint64(c.Count())
	return s.block(c)
}
