package compile

import (
	"crypto/sha256"
	"encoding/binary"
	"hash/crc32"
	"math"

	"libtfgo/internal/limits"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/xla/hlo"
)

// The stored form of a program, which docs/xla.md describes. Every version starts with the magic, the checksum and
// the version, so damage is told from a newer format.
const (
	magic = "TFGO-AOT"
	// Version 1 is the same but for the epilogues, which it lacks.
	oldestVersion, formatVersion = 1, 2

	checksumAt  = 8
	versionAt   = 12
	constantsAt = 16 // Holds their length.
	sourceAt    = 24
	headerBytes = 64
)

// signature is what callers know of a program.
type signature struct {
	parameters []hlo.Shape
	result     hlo.Shape
	replicas   int
	aliases    []hlo.Alias
}

type program struct {
	signature
	// source tells apart the programs of different modules, even where their steps are the same.
	source     [sha256.Size]byte
	arenaBytes int
	constants  []byte
	steps      []step
}

func versionOf(stored []byte) uint32 { return binary.LittleEndian.Uint32(stored[versionAt:]) }

func checksum(stored []byte) uint32 {
	return crc32.Checksum(stored[versionAt:], crc32.MakeTable(crc32.Castagnoli))
}

func (p *program) encode() []byte {
	var e encoder
	e.shape(hlo.Tuple(p.parameters...))
	e.shape(p.result)
	e.int(p.replicas)
	e.int(len(p.aliases))
	for _, alias := range p.aliases {
		must := 0
		if alias.Must {
			must = 1
		}
		e.ints([]int{alias.Result, alias.Argument, alias.Parameter, must})
	}
	e.int(p.arenaBytes)
	e.steps(p.steps)

	stored := alignedBytes(headerBytes + len(p.constants) + len(e.data))
	copy(stored, magic)
	binary.LittleEndian.PutUint32(stored[versionAt:], formatVersion)
	binary.LittleEndian.PutUint64(stored[constantsAt:], uint64(len(p.constants)))
	copy(stored[sourceAt:], p.source[:])
	copy(stored[headerBytes:], p.constants)
	copy(stored[headerBytes+len(p.constants):], e.data)
	binary.LittleEndian.PutUint32(stored[checksumAt:], checksum(stored))
	return stored
}

func checkEnvelope(stored []byte) error {
	switch {
	case len(stored) < constantsAt || string(stored[:len(magic)]) != magic:
		return status.Invalidf("the %d bytes of the AOT result do not start with %q, a checksum and a version", len(stored), magic)
	case binary.LittleEndian.Uint32(stored[checksumAt:]) != checksum(stored):
		return status.Invalidf("the %d bytes of the AOT result are cut off or altered: the checksum differs", len(stored))
	}
	if version := versionOf(stored); version < oldestVersion || version > formatVersion {
		return status.Errorf(status.FailedPrecondition,
			"the AOT result has the format version %d, and this library reads %d to %d",
			version, oldestVersion, formatVersion)
	}
	return nil
}

// decode throws unless all that the program names exists. The constants stay where they are stored.
func decode(stored []byte) *program {
	wellFormed(len(stored) >= headerBytes)
	constants := binary.LittleEndian.Uint64(stored[constantsAt:])
	wellFormed(constants < uint64(len(stored)-headerBytes))
	d := decoder{data: stored[headerBytes+constants:], version: versionOf(stored)}
	p := &program{constants: stored[headerBytes:][:constants]}
	p.parameters, p.result, p.replicas = d.shape(0).Elements, d.shape(0), d.below(limits.XLAReplicas+1)
	arguments, results := hlo.Tuple(p.parameters...).Leaves(), p.result.Leaves()
	for range d.count() {
		a := d.ints()
		wellFormed(len(a) == 4 && uint(a[0]) < uint(len(results)) && uint(a[1]) < uint(len(arguments)))
		alias := hlo.Alias{Result: a[0], Argument: a[1], Parameter: a[2], Must: a[3] != 0}
		wellFormed(results[alias.Result].Compatible(arguments[alias.Argument]) && uint(alias.Parameter) < uint(len(p.parameters)))
		p.aliases = append(p.aliases, alias)
	}
	p.arenaBytes = d.below(maxArena + 1)
	d.spaces = []int{spaceConstants: len(p.constants), spaceArena: p.arenaBytes}
	for _, leaf := range append(arguments, results...) {
		d.spaces = append(d.spaces, leaf.Bytes())
	}
	d.replicas = p.replicas
	p.steps = d.steps(0)
	wellFormed(len(d.data) == 0 && p.replicas > 0)
	return p
}

var errMalformed = status.Invalidf("the AOT result has the right checksum, but is malformed")

func wellFormed(ok bool) {
	if !ok {
		status.Throw(errMalformed)
	}
}

// encoder writes numbers as zigzag varints, and lists with their length first.
type encoder struct{ data []byte }

func (e *encoder) int(n int) { e.data = binary.AppendVarint(e.data, int64(n)) }

func (e *encoder) ints(list []int) {
	e.int(len(list))
	for _, n := range list {
		e.int(n)
	}
}

func (e *encoder) view(v view) {
	e.int(int(v.dtype))
	e.int(v.offset)
	e.ints(v.Dims)
	e.ints(v.Strides)
}

func (e *encoder) shape(s hlo.Shape) {
	e.int(int(s.DType))
	if !s.IsTuple() {
		e.ints(s.Dims)
		e.ints(s.Layout)
		return
	}
	e.int(len(s.Elements))
	for _, element := range s.Elements {
		e.shape(element)
	}
}

func (e *encoder) steps(steps []step) {
	e.int(len(steps))
	for _, s := range steps {
		e.int(int(s.kernel))
		e.int(len(s.operands))
		for _, o := range s.operands {
			e.int(o.space)
			e.view(o.view)
		}
		e.ints(s.params)
		e.int(len(s.blocks))
		for _, block := range s.blocks {
			e.steps(block)
		}
		if s.kernel.hasEpilogue() {
			e.int(int(s.epilogue.terms))
			e.int(int(s.epilogue.activation))
			e.int(int(math.Float32bits(s.epilogue.constant)))
		}
	}
}

type decoder struct {
	data     []byte
	version  uint32
	spaces   []int // Their sizes.
	replicas int
}

// maxDepth is above the nesting of any verified module, with the loops that lowering adds.
const maxDepth = 1024

// maxViewElements keeps the bytes of a view that repeats its elements from overflowing.
const maxViewElements = 1 << 56

func (d *decoder) int() int {
	n, length := binary.Varint(d.data)
	wellFormed(length > 0)
	d.data = d.data[length:]
	return int(n)
}

func (d *decoder) below(limit int) int {
	n := d.int()
	wellFormed(n >= 0 && n < limit)
	return n
}

// count reads the length of a list, whose items take a byte each at least.
func (d *decoder) count() int { return d.below(len(d.data)) }

func (d *decoder) ints() (list []int) {
	for range d.count() {
		list = append(list, d.int())
	}
	return list
}

func (d *decoder) shape(depth int) (s hlo.Shape) {
	wellFormed(depth < maxDepth)
	s.DType = tensor.DType(d.int())
	if !s.IsTuple() {
		s.Dims, s.Layout = d.ints(), d.ints()
		wellFormed(s.Validate() == nil)
		return s
	}
	for range d.count() {
		s.Elements = append(s.Elements, d.shape(depth+1))
	}
	return s
}

func (d *decoder) operand() operand {
	o := operand{space: d.below(len(d.spaces)), view: view{dtype: tensor.DType(d.int()), offset: d.int()}}
	o.Dims, o.Strides = d.ints(), d.ints()
	count, err := o.Dims.CheckedCount()
	room := d.spaces[o.space]
	wellFormed(err == nil && count > 0 && count <= maxViewElements && isElementType(o.dtype) && len(o.Dims) == len(o.Strides) && uint(o.offset) <= uint(room))
	first, last := o.offset, o.offset
	for axis, size := range o.Dims {
		if size > 1 {
			stride, longest := o.Strides[axis], room/(size-1)
			wellFormed(-longest <= stride && stride <= longest) // So nothing overflows.
			reach := (size - 1) * stride * o.dtype.Size()
			first, last = first+min(reach, 0), last+max(reach, 0)
		}
	}
	wellFormed(first >= 0 && last <= room-o.dtype.Size())
	return o
}

func (d *decoder) steps(depth int) (steps []step) {
	wellFormed(depth < maxDepth)
	for range d.count() {
		s := step{kernel: kernel(d.below(int(numStepKernels)))}
		for range d.count() {
			s.operands = append(s.operands, d.operand())
		}
		s.params = d.ints()
		for range d.count() {
			s.blocks = append(s.blocks, d.steps(depth+1))
		}
		if s.kernel.hasEpilogue() && d.version > 1 {
			s.epilogue.terms = terms(d.below(2 * int(termResidual)))
			s.epilogue.activation = function(d.below(int(numFunctions)))
			s.epilogue.constant = math.Float32frombits(uint32(d.below(1 << 32)))
		}
		s.validate(d.replicas)
		steps = append(steps, s)
	}
	return steps
}
