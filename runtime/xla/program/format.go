package program

import (
	"crypto/sha256"
	"encoding/binary"
	"hash/crc32"
	"math"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/buffer"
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

// Signature is what callers know of a program.
type Signature struct {
	Parameters []hlo.Shape
	Result     hlo.Shape
	Replicas   int
	Aliases    []hlo.Alias
}

// Program is a compiled module.
type Program struct {
	Signature
	// Source tells apart the programs of different modules, even where their steps are the same.
	Source     [sha256.Size]byte
	ArenaBytes int
	Constants  []byte
	Steps      []Step
}

// AddConstant appends data to the constants, and returns where it starts.
func (p *Program) AddConstant(data []byte) (space, offset int) {
	alignment := 16
	if len(data) > 64 {
		alignment = 64
	}
	p.Constants = append(p.Constants, make([]byte, -len(p.Constants)&(alignment-1))...)
	p.Constants = append(p.Constants, data...)
	return SpaceConstants, len(p.Constants) - len(data)
}

func versionOf(stored []byte) uint32 { return binary.LittleEndian.Uint32(stored[versionAt:]) }

func checksum(stored []byte) uint32 {
	return crc32.Checksum(stored[versionAt:], crc32.MakeTable(crc32.Castagnoli))
}

// Encode returns the stored form, aligned for its constants.
func (p *Program) Encode() []byte {
	var e encoder
	e.shape(hlo.Tuple(p.Parameters...))
	e.shape(p.Result)
	e.int(p.Replicas)
	e.int(len(p.Aliases))
	for _, alias := range p.Aliases {
		must := 0
		if alias.Must {
			must = 1
		}
		e.ints([]int{alias.Result, alias.Argument, alias.Parameter, must})
	}
	e.int(p.ArenaBytes)
	e.steps(p.Steps)

	stored := AlignedBytes(headerBytes + len(p.Constants) + len(e.data))
	copy(stored, magic)
	binary.LittleEndian.PutUint32(stored[versionAt:], formatVersion)
	binary.LittleEndian.PutUint64(stored[constantsAt:], uint64(len(p.Constants)))
	copy(stored[sourceAt:], p.Source[:])
	copy(stored[headerBytes:], p.Constants)
	copy(stored[headerBytes+len(p.Constants):], e.data)
	binary.LittleEndian.PutUint32(stored[checksumAt:], checksum(stored))
	return stored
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

func (e *encoder) view(v View) {
	e.int(int(v.DType))
	e.int(v.Offset)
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

func (e *encoder) steps(steps []Step) {
	e.int(len(steps))
	for _, s := range steps {
		e.int(int(s.Kernel))
		e.int(len(s.Operands))
		for _, o := range s.Operands {
			e.int(o.Space)
			e.view(o.View)
		}
		e.ints(s.Params)
		e.int(len(s.Blocks))
		for _, block := range s.Blocks {
			e.steps(block)
		}
		if s.Kernel.hasEpilogue() {
			e.int(int(s.Epilogue.Terms))
			e.int(NumberOf(s.Epilogue.Activation))
			e.int(int(math.Float32bits(s.Epilogue.Constant)))
		}
	}
}

// AlignedBytes returns zeros in Go memory that suit any dtype.
func AlignedBytes(count int) []byte {
	return slicex.As[byte](buffer.Make[uint64](count/8 + 1))[:count:count]
}

// AlignUp rounds a size up to the alignment of the arrays among the temporaries.
func AlignUp(bytes int) int { return (bytes + buffer.Alignment - 1) &^ (buffer.Alignment - 1) }
