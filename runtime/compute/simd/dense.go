package simd

import "unsafe"

//go:generate go run -C gen ./dense
//go:generate go run -C gen ./neon

// Factor is an element type that has routines for matrix products.
type Factor interface {
	float32 | float64 | int32 | int64
}

// TileRows is the most rows in a tile, at every level.
const TileRows = 6

// Dense holds the routines of a matrix product, for one element type and level.
type Dense[T Factor] struct {
	// Lanes is the elements in a vector, and Vectors is the most that a row of a tile has.
	Lanes, Vectors int
	// Pack copies rows of columns elements, which lie stride apart, to dst. There each row is filled up with zeros
	// to a whole number of vectors.
	Pack func(dst, src *T, stride, rows, columns int)
	// Dots sets out[i] to the dot product of a vector and row i of a matrix. Rows lie stride apart.
	Dots func(out, vector, matrix *T, stride, rows, depth int)
	// AddRows adds each row of a matrix, times its factor, to the sums. Rows lie stride apart.
	AddRows func(sums, factors, matrix *T, stride, rows, columns int)

	tiles [TileRows][]func(*Tiles) // Indexed by rows-1 and vectors-1.
}

// Multiply computes the tiles.
func (d *Dense[T]) Multiply(t *Tiles) { d.tiles[t.Rows-1][(t.Columns-1)/d.Lanes](t) }

var (
	denseF32 [numLevels]*Dense[float32]
	denseF64 [numLevels]*Dense[float64]

	portableF32, portableF64 = portableDense[float32](), portableDense[float64]()
	portableI32, portableI64 = portableDense[int32](), portableDense[int64]()
)

// DenseFor returns the routines for T at the active level.
func DenseFor[T Factor]() *Dense[T] {
	var best, portable any
	switch any(T(0)).(type) {
	case float32:
		best, portable = denseF32[active], portableF32
	case float64:
		best, portable = denseF64[active], portableF64
	case int32:
		portable = portableI32
	case int64:
		portable = portableI64
	}
	if dense, _ := best.(*Dense[T]); dense != nil {
		return dense
	}
	return portable.(*Dense[T])
}

// Address returns where a slice starts, or zero for nil. The garbage collector does not treat the result as a pointer,
// so the slice must stay reachable from the heap for as long as the address is used.
func Address[T any](s []T) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(s))) }

// elementsAt undoes Address.
func elementsAt[T any](address uintptr, count int) []T {
	return unsafe.Slice(*(**T)(unsafe.Pointer(&address)), count)
}

const portableLanes = 8

func portableDense[T Factor]() *Dense[T] {
	dense := &Dense[T]{Lanes: portableLanes, Vectors: 1, Pack: packGo[T], Dots: dotsGo[T], AddRows: addRowsGo[T]}
	routine := []func(*Tiles){tilesGo[T]}
	for rows := range dense.tiles {
		dense.tiles[rows] = routine
	}
	return dense
}

func tilesGo[T Factor](t *Tiles) {
	eachRow(t, unsafe.Sizeof(T(0)), func(row *Tiles) { finishRow(row, rowSums[T](row)) })
}

// eachRow calls compute with the fields moved to each row of each tile. Size is the bytes in an element of C.
func eachRow(t *Tiles, size uintptr, compute func(row *Tiles)) {
	for range t.Count {
		first := *t
		for range t.Rows {
			compute(t)
			t.Table, t.C = t.Table+unsafe.Sizeof(t.Table), t.C+t.CStride
			advance(t.AddendStride, &t.Addend)
			advance(SumsStride, &t.Sums)
			advance(unsafe.Sizeof(RowFactor{}), &t.RowFactors)
		}
		if t.NextB != 0 {
			*t = first
			t.B += t.NextB
			advance(uintptr(t.Columns)*size, &t.C, &t.Addend, &t.Shifts, &t.Scales, &t.Bias, &t.ColumnSums)
		}
	}
}

// advance moves the addresses that are not zero.
func advance(step uintptr, addresses ...*uintptr) {
	for _, address := range addresses {
		if *address != 0 {
			*address += step
		}
	}
}

func finishRow[T Factor](t *Tiles, sums [portableLanes]T) {
	out := elementsAt[T](t.C, t.Columns)
	for j := range out {
		if t.Resumes {
			sums[j] += out[j]
		}
		if t.Scaled {
			sums[j] = T(sums[j] * T(t.Scale)) //nolint:unconvert // The conversion rounds the product.
		}
	}
	finishChannels(sums[:t.Columns], 0, t.Shifts, t.Scales, t.Bias)
	for j, sum := range sums[:t.Columns] {
		if t.Addend != 0 {
			sum += elementsAt[T](t.Addend, t.Columns)[j]
		}
		if t.Clamped {
			sum = min(max(sum, T(t.Min)), T(t.Max))
		}
		out[j] = sum
	}
}

// finishChannels makes each sum (sum + shift)*scale + bias, with the values from offset on. A zero address skips its
// step.
func finishChannels[T Factor](sums []T, offset, shifts, scales, bias uintptr) {
	if shifts != 0 {
		PlainAdd(sums, sums, elementsAt[T](shifts+offset, len(sums)))
	}
	if scales != 0 {
		PlainMul(sums, sums, elementsAt[T](scales+offset, len(sums)))
	}
	if bias != 0 {
		PlainAdd(sums, sums, elementsAt[T](bias+offset, len(sums)))
	}
}

// run returns where a run of the first row of A starts, and the bytes from one of its elements to the next.
func (t *Tiles) run(segment, size uintptr) (address, step uintptr) {
	if t.Starts == 0 {
		return elementsAt[uintptr](t.Table+segment*t.TableStride, 1)[0], size
	}
	return elementsAt[uintptr](t.Starts, t.Segments)[segment] + elementsAt[uintptr](t.Table, 1)[0], t.Step
}

// rowSums multiplies one row of A. The sums are separate variables so that they stay in registers.
func rowSums[T Factor](t *Tiles) [portableLanes]T {
	var s0, s1, s2, s3, s4, s5, s6, s7 T
	b, stride := t.B, t.BStride
	for segment := range uintptr(t.Segments) {
		a, step := t.run(segment, unsafe.Sizeof(s0))
		for range t.Depth {
			x, y := **(**T)(unsafe.Pointer(&a)), *(**[portableLanes]T)(unsafe.Pointer(&b))
			s0, s1, s2, s3 = s0+x*y[0], s1+x*y[1], s2+x*y[2], s3+x*y[3]
			s4, s5, s6, s7 = s4+x*y[4], s5+x*y[5], s6+x*y[6], s7+x*y[7]
			a, b = a+step, b+stride
		}
	}
	return [...]T{s0, s1, s2, s3, s4, s5, s6, s7}
}

func packGo[T Factor](dst, src *T, stride, rows, columns int) {
	width := (columns + portableLanes - 1) / portableLanes * portableLanes
	to, from := unsafe.Slice(dst, rows*width), unsafe.Slice(src, (rows-1)*stride+columns)
	for row := range rows {
		line := to[row*width:][:width]
		clear(line[copy(line, from[row*stride:][:columns]):])
	}
}

func dotsGo[T Factor](out, vector, matrix *T, stride, rows, depth int) {
	sums, x, all := unsafe.Slice(out, rows), unsafe.Slice(vector, depth), unsafe.Slice(matrix, (rows-1)*stride+depth)
	for row := range sums {
		var sum T
		for k, y := range all[row*stride:][:depth] {
			sum += x[k] * y
		}
		sums[row] = sum
	}
}

func addRowsGo[T Factor](sums, factors, matrix *T, stride, rows, columns int) {
	out, all := unsafe.Slice(sums, columns), unsafe.Slice(matrix, (rows-1)*stride+columns)
	for row, factor := range unsafe.Slice(factors, rows) {
		for j, y := range all[row*stride:][:columns] {
			out[j] += factor * y
		}
	}
}
