package main

import (
	"fmt"

	"libtfgo/runtime/compute/simd/gen/arm"
)

// writeNarrow emits the tiles for bytes, and the routines that quantize rows for them.
func writeNarrow() {
	const size = 4
	file := arm.NewFile("neon", "golang.org/x/sys/cpu")
	file.Install("narrowTiles = []*Narrow{{\nName: \"NEONDot\", Left: Int8, Right: Int8, speed: 4, level: NEON,")
	file.Install("hasFeatures: cpu.ARM64.HasASIMDDP,\nDense: Dense[float32]{Lanes: %d, Vectors: %d, Pack: packF32NEON,",
		arm.Bytes/size, tileVectors)
	file.Install("tiles: [TileRows][]func(*Tiles){\n%s}},\n}}", allTiles(file, size, true))
	file.Install("measurers[NEON] = %s", measurer(file, size))
	file.Install("quantizers[NEON][Int8] = %s", quantizer(file, size))
	file.Write("narrow")
}

// dequantize applies the factor of each row.
func (t tile) dequantize() {
	const factorBytes = 8
	t.ifAddress("RowFactors", func(factors arm.R) {
		factor, column, columns := t.Vec(), t.Vec(), t.get("ColumnSums")
		for i := range t.rows {
			t.Emit("FMOVD %d(%v), F%d", i*factorBytes, factors, factor)
			sums := t.sums[i*t.vectors:][:t.vectors]
			t.IfSet(columns, func() {
				for j, sum := range sums {
					arm.Access{Func: t.Func}.Load(column, columns, j*arm.Bytes)
					t.AddLaneProduct(sum, column, factor, 1)
				}
			})
			for _, sum := range sums {
				t.DoWithLane(arm.MulByLane, sum, sum, factor, 0)
			}
		}
	})
}

// measurer emits the routine behind simd.MeasureRows.
func measurer(file *arm.File, size int) string {
	return file.Func("measure", size, "(dst *Range, x *T, stride, rows, width, together int)", 48, func(f *arm.Func) {
		dst, x, stride := f.From("dst+0(FP)"), f.From("x+8(FP)"), bytesOf(f, "stride+16(FP)")
		whole, rest := f.Split("width+32(FP)")
		totals := f.Vecs(3)
		f.Repeat("rows+24(FP)", func() {
			for _, total := range totals {
				f.Zero(total)
			}
			f.Repeat("together+40(FP)", func() {
				f.AcrossRow(whole, rest, func(a arm.Access, offset arm.R) {
					value := a.Loaded(f.Plus(x, offset), 0)
					f.Do(arm.Min, totals[0], totals[0], value)
					f.Do(arm.Max, totals[1], totals[1], value)
					f.DoAlone(arm.Abs, value, value)
					f.Do(arm.Add, totals[2], totals[2], value)
				})
				f.Advance(x, stride)
			})
			for i, pairs := range []arm.Operation{arm.MinPairs, arm.MaxPairs, arm.AddPairs} {
				f.Do(pairs, totals[i], totals[i], totals[i])
				f.Do(pairs, totals[i], totals[i], totals[i])
				f.Emit("FMOVS.P F%d, %d(%v)", totals[i], size, dst)
			}
		})
	})
}

// quantizer emits the routine behind Operand.Quantize. A vector becomes one word.
func quantizer(file *arm.File, size int) string {
	const signature = "(dst, x *T, dstStride, stride, rows, width int, factors *RowFactor)"
	return file.Func("quantizeInt8", size, signature, 56, func(f *arm.Func) {
		dst, x, factors := f.From("dst+0(FP)"), f.From("x+8(FP)"), f.From("factors+48(FP)")
		dstStride, stride := bytesOf(f, "dstStride+16(FP)"), bytesOf(f, "stride+24(FP)")
		whole, rest := f.Split("width+40(FP)")
		factor, value := f.Vec(), f.Vec()
		f.Repeat("rows+32(FP)", func() {
			out := f.From(dst)
			f.Emit("FMOVD.P %d(%v), F%d", 2*size, factors, factor)
			f.AcrossRow(whole, rest, func(a arm.Access, offset arm.R) {
				f.Emit("VDUP V%d.S[1], %s", factor, f.Whole(value))
				f.AddLaneProduct(value, a.Loaded(f.Plus(x, offset), 0), factor, 0)
				f.DoAlone(arm.ToNearestInts, value, value)
				for _, lanes := range []string{"H8", "B16"} {
					halves := fmt.Sprintf("V%d.%s", value, lanes)
					f.Emit("VUZP1 %s, %[1]s, %[1]s", halves)
				}
				f.Emit("FMOVS.P F%d, %d(%v)", value, size, out)
			})
			f.Advance(x, stride)
			f.Advance(dst, dstStride)
		})
	})
}
