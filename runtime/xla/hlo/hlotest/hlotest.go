// Package hlotest writes HLO modules for tests, from a short text:
//
//	sum:
//	x = f32[] parameter
//	y = f32[] parameter
//	z = f32[] add x y
//	main:
//	x = f32[2,3] parameter
//	zero = f32[] constant 0
//	rows = f32[2] reduce x zero @sum | dimensions: 1
//
// Lines may also end in semicolons. The last computation is the entry, and the last instruction of each is its root.
// What follows a bar is fields of the instruction in the text format of protocol buffers. Nothing is verified.
package hlotest

import (
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"libtfgo/internal/slicex"
	"libtfgo/proto/xlapb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/xla/hlo"
)

// Module returns the message for a text. It panics if the text is not in the form above.
func Module(text string) *xlapb.HloModuleProto {
	module, computations := &xlapb.HloModuleProto{}, map[string]int64{}
	var current *xlapb.HloComputationProto
	var ids map[string]int64
	for line := range strings.FieldsFuncSeq("main:\n"+text, func(r rune) bool { return r == '\n' || r == ';' }) {
		head, fields, _ := strings.Cut(line, "|")
		words := strings.Fields(head)
		switch len(words) {
		case 0:
			continue
		case 1:
			current = &xlapb.HloComputationProto{
				Name: strings.TrimSuffix(words[0], ":"), Id: int64(len(module.Computations) + 1),
			}
			module.Computations, module.EntryComputationId = append(module.Computations, current), current.Id
			module.HostProgramShape, ids = &xlapb.ProgramShapeProto{}, map[string]int64{}
			computations["@"+current.Name] = current.Id
			continue
		}
		in, shape := &xlapb.HloInstructionProto{}, Shape(words[2])
		status.Check(prototext.Unmarshal([]byte(fields), in))
		in.Name, in.Opcode, in.Shape, in.Id = words[0], words[3], shape.Proto(), int64(len(current.Instructions)+1)
		ids[in.Name] = in.Id
		signature := module.HostProgramShape
		switch in.Opcode {
		case "parameter":
			in.ParameterNumber = int64(len(signature.Parameters))
			signature.Parameters = append(signature.Parameters, shape.Proto())
		case "constant":
			in.Literal = literal(shape, words[4:])
		default:
			for _, word := range words[4:] {
				if word[0] == '@' {
					in.CalledComputationIds = append(in.CalledComputationIds, computations[word])
				} else {
					in.OperandIds = append(in.OperandIds, ids[word])
				}
			}
		}
		current.Instructions = append(current.Instructions, in)
		current.RootId, signature.Result = in.Id, shape.Proto()
	}
	return module
}

// Bytes serializes a module.
func Bytes(module proto.Message) []byte { return status.Must(proto.Marshal(module)) }

// Shape reads a row-major shape such as (f32[2,3],s32[]), which has no spaces.
func Shape(text string) hlo.Shape {
	shape, _ := readShape(text)
	return shape
}

func readShape(text string) (shape hlo.Shape, rest string) {
	if text[0] == '(' {
		for rest = text[1:]; rest[0] != ')'; {
			var element hlo.Shape
			element, rest = readShape(strings.TrimPrefix(rest, ","))
			shape.Elements = append(shape.Elements, element)
		}
		return shape, rest[1:]
	}
	name, rest, _ := strings.Cut(text, "[")
	sizes, rest, _ := strings.Cut(rest, "]")
	var dims []int
	for size := range strings.FieldsFuncSeq(sizes, func(r rune) bool { return r == ',' }) {
		dims = append(dims, status.Must(strconv.Atoi(size)))
	}
	for dtype := range hlo.ElementTypes.Members() {
		if hlo.Array(dtype).String() == name+"[]" {
			return hlo.Array(dtype, dims...), rest
		}
	}
	panic("no element type is named " + name)
}

// Encode returns numbers as elements of a dtype.
func Encode(dtype tensor.DType, numbers []float64) []byte {
	data := make([]byte, len(numbers)*dtype.Size(), len(numbers)*dtype.Size()+16)
	elements := prim.Span{Data: unsafe.Pointer(unsafe.SliceData(data)), Count: len(numbers)}
	prim.Conversion(dtype, tensor.Float64).Run(elements, prim.Operands{prim.SliceSpan(numbers)})
	return data
}

// Decode undoes Encode.
func Decode(dtype tensor.DType, data []byte) []float64 {
	numbers := make([]float64, len(data)/dtype.Size())
	elements := prim.Operands{{Data: unsafe.Pointer(unsafe.SliceData(data)), Count: len(numbers)}}
	prim.Conversion(tensor.Float64, dtype).Run(prim.SliceSpan(numbers), elements)
	return numbers
}

// Numbers reads words as numbers.
func Numbers(words []string) []float64 {
	numbers := make([]float64, len(words))
	for i, word := range words {
		numbers[i] = status.Must(strconv.ParseFloat(word, 64))
	}
	return numbers
}

func literal(shape hlo.Shape, words []string) *xlapb.LiteralProto {
	data, p := Encode(shape.DType, Numbers(words)), &xlapb.LiteralProto{Shape: shape.Proto()}
	switch shape.DType {
	case tensor.Bool:
		p.Preds = slices.Clone(slicex.As[bool](data))
	case tensor.Int32:
		p.S32S = slices.Clone(slicex.As[int32](data))
	case tensor.Uint32:
		p.U32S = slices.Clone(slicex.As[uint32](data))
	case tensor.Int64:
		p.S64S = slices.Clone(slicex.As[int64](data))
	case tensor.Float32:
		p.F32S = slices.Clone(slicex.As[float32](data))
	case tensor.Float64:
		p.F64S = slices.Clone(slicex.As[float64](data))
	case tensor.BFloat16:
		p.Bf16S = data
	default:
		panic("a constant cannot be written as " + shape.String())
	}
	return p
}
