package factor

import "libtfgo/runtime/compute/prim"

// groupSize is how many reflections are applied in one product.
const groupSize = 32

// fewReflections do not repay the preparations of a group.
const fewReflections = 12

// group is some reflections that follow each other. With their vectors as the columns of V, their product is
// I - V*inverse(S)*adjoint(V), where S is the upper triangle of adjoint(V)*V with the reciprocals of the scales on its
// diagonal.
type group[T Scalar] struct {
	// skipped is how many zeros the first vector starts with. The matrices leave those out.
	skipped int
	// columns is V, and rows is its adjoint. Overlaps is S or, for the adjoint of the group, the adjoint of S.
	columns, rows, overlaps Matrix[T]
	half                    Triangle
}

// newGroups returns room for the groups of r.
func (w *Work[T]) newGroups(r Reflections[T], adjoint bool) []group[T] {
	groups := make([]group[T], prim.DivideUp(len(r.Scales), groupSize))
	for i := range groups {
		start := i * groupSize
		count, skipped := min(groupSize, len(r.Scales)-start), start+r.shift
		g := group[T]{skipped: skipped, rows: r.Vectors.Block(start, skipped, count, r.Vectors.Cols-skipped)}
		g.columns, g.overlaps = w.NewMatrix(g.rows.Cols, count), w.NewMatrix(count, count)
		if !isReal[T]() {
			g.rows = w.NewMatrix(count, g.rows.Cols)
		}
		if adjoint {
			g.half = Lower
		}
		groups[i] = g
	}
	return groups
}

// fillGroup fills in a group from its reflections.
func (w *Work[T]) fillGroup(g *group[T], r Reflections[T]) {
	start := g.skipped - r.shift
	g.columns.setTranspose(r.Vectors.Block(start, g.skipped, g.rows.Rows, g.rows.Cols))
	if !isReal[T]() {
		g.rows.SetAdjoint(g.columns)
	}
	w.Multiply(g.overlaps, g.rows, g.columns)
	for i, scale := range r.Scales[start:][:g.rows.Rows] {
		if g.half == Lower {
			scale = Conj(scale)
		}
		*g.overlaps.At(i, i) = 1
		if scale != 0 {
			*g.overlaps.At(i, i) = 1 / scale
		}
	}
}

// applyGroup multiplies b by the group from the left.
func (w *Work[T]) applyGroup(g *group[T], b Matrix[T]) {
	b = b.From(g.skipped, 0)
	if b.Cols == 0 {
		return
	}
	defer w.freeFrom(len(w.blocks))
	weights := w.Product(g.rows, b)
	w.solveTriangular(g.overlaps, g.half, weights)
	w.subtractProduct(b, g.columns, weights)
}

// ApplyAll multiplies b by r from the left, and returns it.
func (w *Work[T]) ApplyAll(r Reflections[T], b Matrix[T]) Matrix[T] {
	w.applyBackward(r, b, func(int) int { return 0 })
	return b
}

// WriteOut sets q to the first columns of r.
func (w *Work[T]) WriteOut(r Reflections[T], q Matrix[T]) {
	// A reflection leaves alone the columns of the identity that come before it.
	w.applyBackward(r, q.SetIdentity(), func(k int) int { return k })
}

// applyBackward is ApplyAll, given the first column of b that the reflections from k on change.
func (w *Work[T]) applyBackward(r Reflections[T], b Matrix[T], firstChanged func(k int) int) {
	if len(r.Scales) <= fewReflections {
		spare := w.roomToReflect(b)
		for k := len(r.Scales) - 1; k >= 0; k-- {
			w.reflectColumns(r.vector(k), r.Scales[k], b.From(k+r.shift, min(firstChanged(k), b.Cols)), spare)
		}
		return
	}
	defer w.freeFrom(len(w.blocks))
	groups := w.newGroups(r, false)
	w.eachAlone(len(groups), func(own *Work[T], i int) { own.fillGroup(&groups[i], r) })
	w.eachStrip(b, stripWidth(b.Cols), func(own *Work[T], strip Matrix[T], first int) {
		for i := len(groups) - 1; i >= 0; i-- {
			own.applyGroup(&groups[i], strip.From(0, min(max(firstChanged(i*groupSize)-first, 0), strip.Cols)))
		}
	})
}

// FactorQR replaces a with R, and returns Q.
func (w *Work[T]) FactorQR(a Matrix[T]) Reflections[T] {
	count := min(a.Rows, a.Cols)
	q := w.NewReflections(count, a.Rows, 0)
	if count <= fewReflections {
		spare := w.roomToReflect(a)
		for k := range count {
			w.zeroColumn(q, k, a.From(k, k), spare)
		}
		return q
	}
	defer w.freeFrom(len(w.blocks))
	s, groups := strips[T]{whole: a, width: groupSize}, w.newGroups(q, true)
	w.inOrder(s.count(), func(own *Work[T], index int, await func(int)) {
		strip := own.Clone(s.place(index))
		for earlier := range min(index, len(groups)) {
			await(earlier)
			own.applyGroup(&groups[earlier], strip)
		}
		if index < len(groups) {
			g := &groups[index]
			own.factorPanel(q, g.skipped, strip.Block(g.skipped, 0, g.rows.Cols, g.rows.Rows))
			if g.skipped+g.rows.Rows < a.Cols {
				own.fillGroup(g, q)
				own.applyGroup(g, strip.From(0, g.rows.Rows))
			}
		}
		s.place(index).Set(strip)
	})
	return q
}

// factorPanel makes the reflections from start on those that turn a tall matrix into a triangle, and applies them. It
// works on the columns where they will be vectors, since each lies together there.
func (w *Work[T]) factorPanel(q Reflections[T], start int, a Matrix[T]) {
	columns := q.Vectors.Block(start, start, a.Cols, a.Rows).setTranspose(a)
	for i := range a.Rows {
		clear(a.Row(i))
	}
	spare := Room[T](w, a.Rows+a.Cols)
	for k := range columns.Rows {
		column := columns.Row(k)
		for i, value := range column[:k] {
			*a.At(i, k), column[i] = value, 0
		}
		*a.At(k, k) = FromReal[T](w.aim(q, start+k))
		v, rest := column[k:], columns.From(k+1, k)
		shares := spare[:rest.Rows]
		w.dotRows(shares, rest, conjugated(v, spare[a.Cols:]))
		for i, share := range shares {
			w.factors[0] = -Conj(q.Scales[start+k]) * share
			w.addRows(rest.Row(i), w.factors[:1], MatrixOf(v, 1, len(v)))
		}
	}
}
