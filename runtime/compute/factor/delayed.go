package factor

import "libtfgo/runtime/compute/prim"

// delayedSize is the size above which a reduction delays its updates. A step then only reads the matrix.
const delayedSize = 32

// delayed is a matrix less some outer products, which are subtracted from its memory many at a time.
type delayed[T Scalar] struct {
	*Work[T]
	base Matrix[T]
	// Each of the first count rows of lefts, as a column, times the same row of rights, is a product that waits.
	lefts, rights Matrix[T]
	count         int
	weights       []T
}

func (w *Work[T]) delay(a Matrix[T]) *delayed[T] {
	return &delayed[T]{
		Work: w, base: a, weights: Room[T](w, groupSize),
		lefts: w.NewMatrix(groupSize, a.Rows), rights: w.NewMatrix(groupSize, a.Cols),
	}
}

// waiting returns the products as they bear on the part from an element on.
func (d *delayed[T]) waiting(row, col int) (lefts, rights Matrix[T]) {
	return d.lefts.Block(0, row, d.count, d.base.Rows-row), d.rights.Block(0, col, d.count, d.base.Cols-col)
}

// subtractRows subtracts from dst each row of m, times its weight.
func (d *delayed[T]) subtractRows(dst []T, m Matrix[T]) {
	d.addRows(dst, setScaled(d.weights, -1, d.weights[:d.count]), m)
}

// weighByColumn makes the weights the first column of m.
func (d *delayed[T]) weighByColumn(m Matrix[T]) {
	for i := range d.count {
		d.weights[i] = *m.At(i, 0)
	}
}

// row fills dst with the elements from one to the right.
func (d *delayed[T]) row(dst []T, row, col int) {
	lefts, rights := d.waiting(row, col)
	copy(dst, d.base.Row(row)[col:])
	d.weighByColumn(lefts)
	d.subtractRows(dst, rights)
}

// column fills dst with the elements from one down.
func (d *delayed[T]) column(dst []T, row, col int) {
	lefts, rights := d.waiting(row, col)
	for i := range dst {
		dst[i] = *d.base.At(row+i, col)
	}
	d.weighByColumn(rights)
	d.subtractRows(dst, lefts)
}

// timesColumn sets dst to the part from an element on, times v.
func (d *delayed[T]) timesColumn(dst []T, row, col int, v []T) {
	lefts, rights := d.waiting(row, col)
	d.dotRows(dst, d.base.From(row, col), v)
	d.dotRows(d.weights, rights, v)
	d.subtractRows(dst, lefts)
}

// rowTimes sets dst to v times the part from an element on.
func (d *delayed[T]) rowTimes(dst []T, v []T, row, col int) {
	lefts, rights := d.waiting(row, col)
	clear(dst)
	d.addRows(dst, v, d.base.From(row, col))
	d.dotRows(d.weights, lefts, v)
	d.subtractRows(dst, rights)
}

// subtract takes a column times a row from the part that starts at an element. The rest is of no more use.
func (d *delayed[T]) subtract(row, col int, left, right []T) {
	copy(d.lefts.Row(d.count)[row:], left)
	copy(d.rights.Row(d.count)[col:], right)
	d.count++
	if d.count == groupSize {
		d.settle(row, col)
	}
}

// settle brings the memory of the part from an element on up to date.
func (d *delayed[T]) settle(row, col int) {
	if d.count > 0 {
		lefts, rights := d.waiting(row, col)
		prim.MatMulAdd(d.team, d.base.From(row, col).factor(), lefts.factor().T(), rights.factor(), -1)
	}
	d.count = 0
}

// startTridiagonal does the steps of ToHessenberg on a Hermitian matrix until the rest is small, and returns how many.
func (w *Work[T]) startTridiagonal(a Matrix[T], q Reflections[T]) (steps int) {
	if a.Rows <= delayedSize {
		return 0
	}
	d, room, spare := w.delay(a), Room[T](w, a.Rows), Room[T](w, a.Rows)
	for k := range a.Rows - delayedSize {
		w.Poll()
		v, line := q.vector(k), room[k:]
		d.row(line, k, k)
		*a.At(k, k) = line[0]
		conjugate(v[:copy(v, line[1:])])
		for i := k + 2; i < a.Rows; i++ {
			*a.At(i, k) = 0
		}
		*a.At(k+1, k) = FromReal[T](w.aim(q, k))

		// Both reflections together subtract v*adjoint(u) and u*adjoint(v).
		u, scale := room[k+1:], q.Scales[k]
		d.timesColumn(u, k+1, k+1, v)
		setScaled(u, scale, u)
		AddScaled(u, -Conj(scale)*dot(conjugated(v, spare), u)/2, v)
		d.subtract(k+1, k+1, v, conjugated(u, spare))
		d.subtract(k+1, k+1, u, conjugated(v, spare))
		steps++
	}
	d.settle(steps, steps)
	return steps
}

// startBidiagonal does the steps of toBidiagonal until the rest is narrow, and returns how many.
func (w *Work[T]) startBidiagonal(a Matrix[T], left, right Reflections[T], b band) (steps int) {
	if a.Cols <= delayedSize {
		return 0
	}
	d, room, spare := w.delay(a), Room[T](w, a.Rows), Room[T](w, a.Rows)
	for k := range a.Cols - delayedSize {
		w.Poll()
		v, sums := left.vector(k), room[:a.Cols-k-1]
		d.column(v, k, k)
		b.diagonal[k] = w.aim(left, k)
		d.rowTimes(sums, conjugated(v, spare), k, k+1)
		d.subtract(k, k+1, v, setScaled(sums, Conj(left.Scales[k]), sums))

		v, sums = right.vector(k), room[:a.Rows-k-1]
		d.row(v, k, k+1)
		conjugate(v)
		b.beside[k] = w.aim(right, k)
		d.timesColumn(sums, k+1, k+1, v)
		d.subtract(k+1, k+1, setScaled(sums, right.Scales[k], sums), conjugated(v, spare))
		steps++
	}
	d.settle(steps, steps)
	return steps
}
