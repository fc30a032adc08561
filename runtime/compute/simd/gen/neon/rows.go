package main

import "libtfgo/runtime/compute/simd/gen/arm"

// bytesOf returns a new register with the bytes in a number of elements.
func bytesOf(f *arm.Func, elements string) arm.R {
	bytes := f.From(elements)
	f.Emit("LSL $%d, %v", f.Shift(), bytes)
	return bytes
}

func pack(file *arm.File, size int) string {
	return file.Func("pack", size, "(dst, src *T, stride, rows, columns int)", 40, func(f *arm.Func) {
		dst, src, stride := f.From("dst+0(FP)"), f.From("src+8(FP)"), bytesOf(f, "stride+16(FP)")
		whole, rest := f.Split("columns+32(FP)")
		f.Repeat("rows+24(FP)", func() {
			f.AcrossRow(whole, rest, func(a arm.Access, offset arm.R) {
				f.Emit("FMOVQ.P F%d, %d(%v)", a.Loaded(f.Plus(src, offset), 0), arm.Bytes, dst)
			})
			f.Advance(src, stride)
		})
	})
}

func dots(file *arm.File, size int) string {
	return file.Func("dots", size, "(out, vector, matrix *T, stride, rows, depth int)", 48, func(f *arm.Func) {
		out, vector := f.From("out+0(FP)"), f.From("vector+8(FP)")
		matrix, stride := f.From("matrix+16(FP)"), bytesOf(f, "stride+24(FP)")
		whole, rest := f.Split("depth+40(FP)")
		inGroups(f, "rows+32(FP)", matrix, stride, func(rows []arm.R) {
			sums := f.Vecs(len(rows))
			for _, sum := range sums {
				f.Zero(sum)
			}
			f.AcrossRow(whole, rest, func(a arm.Access, offset arm.R) {
				x := a.Loaded(f.Plus(vector, offset), 0)
				for i, sum := range sums {
					f.Scope(func() { f.Do(arm.AddProduct, sum, x, a.Loaded(f.Plus(rows[i], offset), 0)) })
				}
			})
			for _, sum := range sums {
				for lanes := f.Lanes(); lanes > 1; lanes /= 2 {
					f.Do(arm.AddPairs, sum, sum, sum)
				}
				f.Emit("FMOV%s.P F%d, %d(%v)", f.Letter(), sum, f.Size, out)
			}
		})
	})
}

func addRows(file *arm.File, size int) string {
	return file.Func("addRows", size, "(sums, factors, matrix *T, stride, rows, columns int)", 48, func(f *arm.Func) {
		sums, factors := f.From("sums+0(FP)"), f.From("factors+8(FP)")
		matrix, stride := f.From("matrix+16(FP)"), bytesOf(f, "stride+24(FP)")
		whole, rest := f.Split("columns+40(FP)")
		inGroups(f, "rows+32(FP)", matrix, stride, func(rows []arm.R) {
			splats := f.Vecs(len(rows))
			for _, splat := range splats {
				f.Emit("VLD1R.P %d(%v), [%s]", f.Size, factors, f.Whole(splat))
			}
			f.AcrossRow(whole, rest, func(a arm.Access, offset arm.R) {
				at := f.Plus(sums, offset)
				sum := a.Loaded(at, 0)
				for i, splat := range splats {
					f.Scope(func() { f.Do(arm.AddProduct, sum, splat, a.Loaded(f.Plus(rows[i], offset), 0)) })
				}
				a.Store(at, 0, sum)
			})
		})
	})
}

// inGroups emits body for eight rows at a time and then for single ones, and moves matrix past them. Rows that are
// done together share each load of the vector or of the sums.
func inGroups(f *arm.Func, count string, matrix, stride arm.R, body func(rows []arm.R)) {
	together := func(count int) {
		rows := make([]arm.R, count)
		for i := range rows {
			rows[i] = f.From(matrix)
			f.Advance(matrix, stride)
		}
		body(rows)
	}
	groups, single := f.From(count), f.Reg()
	f.Emit("AND $7, %v, %v", groups, single)
	f.Emit("LSR $3, %v", groups)
	f.Repeat(groups, func() { together(8) })
	f.Repeat(single, func() { together(1) })
}

func transposeStrip(file *arm.File) string {
	const signature = "(dst *uint32, dstStride int, src *uint32, srcStride, tiles int)"
	return file.Func("transposeStrip", 4, signature, 40, func(f *arm.Func) {
		dst, dstStride := f.From("dst+0(FP)"), bytesOf(f, "dstStride+8(FP)")
		src, srcStride := f.From("src+16(FP)"), bytesOf(f, "srcStride+24(FP)")
		whole := arm.Access{Func: f}
		f.Repeat("tiles+32(FP)", func() {
			rows := f.Vecs(4)
			for _, row := range rows {
				whole.Load(row, src, 0)
				f.Advance(src, srcStride)
			}
			for range 2 { // Two perfect shuffles transpose four rows.
				mixed := f.Vecs(4)
				for i, row := range mixed {
					f.Emit("VZIP%d %s, %s, %s", 1+i%2, f.Whole(rows[2+i/2]), f.Whole(rows[i/2]), f.Whole(row))
				}
				rows = mixed
			}
			place := f.From(dst)
			for _, row := range rows {
				whole.Store(place, 0, row)
				f.Advance(place, dstStride)
			}
			f.Emit("ADD $%d, %v", arm.Bytes, dst)
		})
	})
}
