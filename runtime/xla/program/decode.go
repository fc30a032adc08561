package program

import (
	"encoding/binary"
	"math"

	"libtfgo/internal/limits"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/xla/hlo"
)

// CheckEnvelope returns an error unless stored is intact, and of a version that Decode reads.
func CheckEnvelope(stored []byte) error {
	switch {
	case len(stored) < constantsAt || string(stored[:len(magic)]) != magic:
		return status.Invalidf("the %d bytes of the AOT result do not start with %q, a checksum and a version",
			len(stored), magic)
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

// Decode reads aligned bytes that have passed CheckEnvelope. It throws if a step is malformed or reaches outside its
// memory. The constants stay where they are stored. A program that shares constants has further spaces, after those
// of the result, whose sizes are given.
func Decode(stored []byte, sharedBytes ...int) *Program {
	wellFormed(len(stored) >= headerBytes)
	constants := binary.LittleEndian.Uint64(stored[constantsAt:])
	wellFormed(constants < uint64(len(stored)-headerBytes))
	d := decoder{data: stored[headerBytes+constants:], version: versionOf(stored)}
	p := &Program{Constants: stored[headerBytes:][:constants]}
	p.Parameters, p.Result, p.Replicas = d.shape(0).Elements, d.shape(0), d.below(limits.XLAReplicas+1)
	arguments, results := hlo.Tuple(p.Parameters...).Leaves(), p.Result.Leaves()
	for range d.count() {
		a := d.ints()
		wellFormed(len(a) == 4 && uint(a[0]) < uint(len(results)) && uint(a[1]) < uint(len(arguments)))
		alias := hlo.Alias{Result: a[0], Argument: a[1], Parameter: a[2], Must: a[3] != 0}
		wellFormed(results[alias.Result].Compatible(arguments[alias.Argument]))
		wellFormed(uint(alias.Parameter) < uint(len(p.Parameters)))
		p.Aliases = append(p.Aliases, alias)
	}
	p.ArenaBytes = d.below(MaxArena + 1)
	d.spaces = []int{SpaceConstants: len(p.Constants), SpaceArena: p.ArenaBytes}
	for _, leaf := range append(arguments, results...) {
		d.spaces = append(d.spaces, leaf.Bytes())
	}
	d.spaces, d.replicas = append(d.spaces, sharedBytes...), p.Replicas
	p.Steps = d.steps(0)
	wellFormed(len(d.data) == 0 && p.Replicas > 0)
	return p
}

var errMalformed = status.Invalidf("the AOT result has the right checksum, but is malformed")

func wellFormed(ok bool) {
	if !ok {
		status.Throw(errMalformed)
	}
}

type decoder struct {
	data     []byte
	version  uint32
	spaces   []int // Their sizes.
	replicas int
}

// MaxArena bounds the bytes of the temporaries. It is beyond any machine, and far from overflow.
const MaxArena = 1 << 56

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

func (d *decoder) operand() Operand {
	o := Operand{Space: d.below(len(d.spaces)), View: View{DType: tensor.DType(d.int()), Offset: d.int()}}
	o.Dims, o.Strides = d.ints(), d.ints()
	count, err := o.Dims.CheckedCount()
	room := d.spaces[o.Space]
	wellFormed(err == nil && count > 0 && count <= maxViewElements)
	wellFormed(isElementType(o.DType) && len(o.Dims) == len(o.Strides) && uint(o.Offset) <= uint(room))
	first, last := o.Offset, o.Offset
	for axis, size := range o.Dims {
		if size > 1 {
			stride, longest := o.Strides[axis], room/(size-1)
			wellFormed(-longest <= stride && stride <= longest) // So nothing overflows.
			reach := (size - 1) * stride * o.DType.Size()
			first, last = first+min(reach, 0), last+max(reach, 0)
		}
	}
	wellFormed(first >= 0 && last <= room-o.DType.Size())
	return o
}

func (d *decoder) steps(depth int) (steps []Step) {
	wellFormed(depth < maxDepth)
	for range d.count() {
		s := Step{Kernel: Kernel(d.below(int(NumKernels)))}
		for range d.count() {
			s.Operands = append(s.Operands, d.operand())
		}
		s.Params = d.ints()
		for range d.count() {
			s.Blocks = append(s.Blocks, d.steps(depth+1))
		}
		if s.Kernel.hasEpilogue() && d.version > 1 {
			s.Epilogue.Terms = Terms(d.below(2 * int(TermResidual)))
			s.Epilogue.Activation = operations[d.below(len(operations))]
			s.Epilogue.Constant = math.Float32frombits(uint32(d.below(1 << 32)))
		}
		s.validate(d.replicas)
		steps = append(steps, s)
	}
	return steps
}
