package main

import (
	"fmt"
	"slices"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"libtfgo/runtime/compute/simd/gen/isa"
)

// narrow describes tiles whose factors are narrower than float32. See simd.Narrow.
type narrow struct {
	isa.Target
	name, left, right string
	// features and speed are Go expressions.
	features, speed string
	// dot adds the products within each word to a lane of sums, in one instruction. Without it that takes several.
	dot func(...Op)
	// encoding is set if dot only stands in for an instruction that Go's assembler lacks.
	encoding *isa.Encoding
}

var narrowKinds = []narrow{
	{isa.AVX512, "AVX512VNNI", "Uint8", "Int8", "cpu.X86.HasAVX512VNNI", "4", VPDPBUSD, nil},
	{isa.AVX512, "AVX512BF16", "BFloat16", "BFloat16", "cpu.X86.HasAVX512BF16", "bfloatSpeed()", VPDPWSSD,
		&isa.DotBFloats},
	{isa.AVX512, "AVX512VNNI", "Int16", "Int16", "cpu.X86.HasAVX512VNNI", "2", VPDPWSSD, nil},
	{isa.AVX512, "AVX512", "Uint8", "Int8", "true", "1.33", nil, nil},
	{isa.AVX512, "AVX512", "Int16", "Int16", "true", "1", nil, nil},
	{isa.AVX2, "AVXVNNI", "Uint8", "Int8", "cpu.X86.HasAVXVNNI", "4", VPDPBUSD, &isa.DotBytes},
	{isa.AVX2, "AVXVNNI", "Int16", "Int16", "cpu.X86.HasAVXVNNI", "2", VPDPWSSD, &isa.DotWords},
	{isa.AVX2, "AVX2", "Uint8", "Int8", "true", "onEarlyZen(1, 1.8)", nil, nil},
	{isa.AVX2, coarseName, "Uint8", "Int8", "true", "onEarlyZen(1.45, 1.7)", nil, nil},
	{isa.AVX2, "AVX2", "Int16", "Int16", "true", "onEarlyZen(1, 1.45)", nil, nil},
}

// writeNarrow emits the narrow tiles, and the routines that quantize rows for them.
func writeNarrow() {
	var table strings.Builder
	encodings := map[string]isa.Encoding{}
	table.WriteString("narrowTiles = []*Narrow{\n")
	for _, n := range narrowKinds {
		prefix := "tiles" + n.right + "By" + n.name + "Of"
		fmt.Fprintf(&table, "{\nName: %q, Left: %s, Right: %s, PairsSaturate: %v, speed: %s, level: %s, hasFeatures: %s,\n",
			n.name, n.left, n.right, n.dot == nil && n.right == "Int8", n.speed, n.Name, n.features)
		fmt.Fprintf(&table, "Coarse: %v, takesSums: %v,\nDense: Dense[float32]{Lanes: %d, Vectors: %d, Pack: %s,\n",
			n.isCoarse(), n.takesSums(), n.Lanes(), tileVectors(n.Target), n.Symbol("pack"))
		fmt.Fprintf(&table, "tiles: [TileRows][]func(*Tiles){\n%s}},\n},\n", allTiles(n.Target, prefix, &n))
		if n.encoding != nil {
			encodings[prefix] = *n.encoding
		}
	}
	table.WriteString("}\n")
	for _, t := range isa.Targets {
		fmt.Fprintf(&table, "measurers[%s] = %s\n", t.Name, measurer(t))
		for _, operand := range []string{"Uint8", "Int8", "Int16"} {
			fmt.Fprintf(&table, "quantizers[%s][%s] = %s\n", t.Name, operand, quantizer(t, operand))
		}
	}
	isa.WriteEncoding("narrow", encodings)
	writeTable("narrow", `import "golang.org/x/sys/cpu"`, table.String())
}

// hasIntegers reports whether the sums are int32. N is nil for a tile of floats.
func (n *narrow) hasIntegers() bool { return n != nil && n.right != "BFloat16" }

// takesSums reports whether the tiles can go on from the sums of a matrix unit.
func (n *narrow) takesSums() bool { return n != nil && n.Is512() && n.dot != nil && n.right != "Int16" }

func (t tile) loadSums() {
	const sumsStride = 256
	first := copyOf(t.field("Sums"))
	for i, sums := range t.sums {
		for j, sum := range sums {
			t.Move(sum, t.At(first, j).Offset(i*sumsStride))
		}
	}
	ADDQ(U32(t.rows*sumsStride), t.field("Sums"))
}

// addProduct adds to a sum the product of an element or word of A, and a vector of B.
func (t tile) addProduct(sum, a, b Op) {
	switch n := t.narrow; {
	case n == nil:
		t.AddProduct(sum, a, b)
	case n.dot != nil:
		n.dot(b, a, sum)
	case n.isCoarse():
		t.addCoarseProduct(sum, a, b)
	default:
		products := t.Vec()
		if n.right == "Int8" {
			VPMADDUBSW(b, a, products)
			VPMADDWD(t.ConstBits(0x0001_0001), products, products)
		} else {
			VPMADDWD(b, a, products)
		}
		VPADDD(products, sum, sum)
	}
}

// addSums adds to a sum another over a different part of the depth.
func (t tile) addSums(sum, other Op) {
	if t.narrow.hasIntegers() {
		VPADDD(other, sum, sum)
	} else {
		t.Add(sum, sum, other)
	}
}

// convertIntegers turns the sums into floats. If they are to be exact, it resumes them and jumps to a label instead.
func (t tile) convertIntegers(accesses []access, store string) {
	ifSet(CMPB, t.field("Exact"), func() {
		ifSet(CMPB, t.field("Resumes"), func() {
			t.eachVector("C", func(j int, sum Op, place Mem) { t.addSums(sum, accesses[j].operand(place)) })
		})
		JMP(LabelRef(store))
	})
	for _, sum := range slices.Concat(t.sums...) {
		VCVTDQ2PS(sum, sum)
	}
}

// dequantize applies the factor of each row.
func (t tile) dequantize() {
	const factorBytes, offsetField = 8, 4
	ifSet(CMPQ, t.field("RowFactors"), func() {
		factors := copyOf(t.field("RowFactors"))
		eachRow := func(field int, apply func(j int, sum, value Op)) {
			for i, sums := range t.sums {
				value := t.Vec()
				t.Broadcast(value, Mem{Base: factors, Disp: i*factorBytes + field})
				for j, sum := range sums {
					apply(j, sum, value)
				}
			}
		}
		ifSet(CMPQ, t.field("ColumnSums"), func() {
			columns := copyOf(t.field("ColumnSums"))
			eachRow(offsetField, func(j int, sum, offset Op) { t.AddProduct(sum, offset, t.At(columns, j)) })
		})
		eachRow(0, func(_ int, sum, scale Op) { t.Mul(sum, sum, scale) })
	})
}
