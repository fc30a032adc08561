package hlo

import (
	"libtfgo/internal/slicex"
	"libtfgo/proto/xlapb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// Literal is an array's elements, in the order of its layout.
type Literal struct {
	Shape Shape
	Data  []byte
	// Name, unless it is empty, stands for these elements in every compilation of the module, which may then share them.
	Name string
}

// Literals returns the leaves of a constant.
func (in *Instruction) Literals() []Literal {
	if in.literal != nil {
		return []Literal{*in.literal}
	}
	return appendLiterals(nil, in.Literal, in.Shape)
}

func appendLiterals(leaves []Literal, p *xlapb.LiteralProto, want Shape) []Literal {
	require(p != nil, "it has no literal")
	if want.IsTuple() {
		require(len(p.TupleLiterals) == len(want.Elements),
			"its literal has %d elements, and its shape is %v", len(p.TupleLiterals), want)
		for i, element := range p.TupleLiterals {
			leaves = appendLiterals(leaves, element, want.Elements[i])
		}
		return leaves
	}
	shape := status.Must(ShapeFromProto(p.Shape))
	require(shape.Compatible(want), "its literal is %v, and its shape is %v", shape, want)
	data := tensor.Table[[]byte]{
		tensor.Bool: slicex.As[byte](p.Preds), tensor.Int8: p.S8S, tensor.Uint8: p.U8S, tensor.Int16: p.S16S,
		tensor.Uint16: p.U16S,
		tensor.Int32:  slicex.As[byte](p.S32S), tensor.Uint32: slicex.As[byte](p.U32S), tensor.Int64: slicex.As[byte](p.S64S),
		tensor.Uint64:  slicex.As[byte](p.U64S),
		tensor.Float16: p.F16S, tensor.BFloat16: p.Bf16S, tensor.Float32: slicex.As[byte](p.F32S),
		tensor.Float64:   slicex.As[byte](p.F64S),
		tensor.Complex64: slicex.As[byte](p.C64S), tensor.Complex128: slicex.As[byte](p.C128S),
		tensor.Float8E5M2: p.F8E5M2S, tensor.Float8E4M3FN: p.F8E4M3Fns,
	}[shape.DType]
	require(len(data) == shape.Bytes(), "its literal has %d bytes, and %v takes %d", len(data), shape, shape.Bytes())
	return append(leaves, Literal{Shape: shape, Data: data})
}
