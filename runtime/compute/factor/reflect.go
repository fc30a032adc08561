package factor

import (
	"math"

	"libtfgo/runtime/compute/prim"
)

// Reflections is a unitary matrix, kept as a product of Householder reflections I - scale*v*adjoint(v).
type Reflections[T Scalar] struct {
	// Row k of Vectors is the v of reflection k. It starts with k+shift zeros.
	Vectors Matrix[T]
	Scales  []T
	shift   int
}

// groupSize is how many reflections are applied in one product.
const groupSize = 32

// NewReflections returns room for count reflections of that length, with vectors of zeros.
func (w *Work[T]) NewReflections(count, length, shift int) Reflections[T] {
	r := Reflections[T]{w.NewMatrix(count, length), Room[T](w, count), shift}
	clear(r.Vectors.Data)
	return r
}

// vector returns the part of reflection k's vector that is not zero.
func (r Reflections[T]) vector(k int) []T { return r.Vectors.Row(k)[k+r.shift:] }

// aim replaces the contents of vector k with the reflection whose adjoint sends them to a multiple of the first axis,
// and returns that multiple.
func (r Reflections[T]) aim(k int) float64 {
	v := r.vector(k)
	head, tail := v[0], Norm(v[1:])
	if tail == 0 && imag(toComplex(head)) == 0 {
		v[0], r.Scales[k] = 0, 0
		return RealPart(head)
	}
	length := math.Hypot(Abs(head), tail)
	if RealPart(head) >= 0 {
		length = -length
	}
	target := FromReal[T](length)
	Divide(v[1:], head-target)
	v[0], r.Scales[k] = 1, (target-head)/target
	return length
}

// zeroColumn makes reflection k the one that clears a's first column below its top, and applies its adjoint to a.
// Sums is room for a row.
func (r Reflections[T]) zeroColumn(k int, a Matrix[T], sums []T) {
	v := r.vector(k)
	for i := range v {
		v[i], *a.At(i, 0) = *a.At(i, 0), 0
	}
	*a.At(0, 0) = FromReal[T](r.aim(k))
	rest := a.From(0, 1)
	sums = sums[:rest.Cols]
	clear(sums)
	for i, x := range v {
		AddScaled(sums, Conj(x), rest.Row(i))
	}
	scale := Conj(r.Scales[k])
	for i, x := range v {
		AddScaled(rest.Row(i), -scale*x, sums)
	}
}

// reflectRows multiplies a by reflection k from the right. Conjugates is room for a row.
func (r Reflections[T]) reflectRows(k int, a Matrix[T], conjugates []T) {
	v := r.vector(k)
	conjugates = conjugates[:copy(conjugates, v)]
	conjugate(conjugates)
	for i := range a.Rows {
		AddScaled(a.Row(i), -r.Scales[k]*dot(a.Row(i), v), conjugates)
	}
}

// applyGroup multiplies b from the left by the group of reflections from start on, or by its adjoint. With their
// vectors as the columns of V, their product is I - V*inverse(S)*adjoint(V), where S is the upper triangle of
// adjoint(V)*V with the reciprocals of the scales on its diagonal.
func (w *Work[T]) applyGroup(r Reflections[T], start int, b Matrix[T], adjoint bool) {
	count, skipped := min(groupSize, len(r.Scales)-start), start+r.shift
	if b = b.From(skipped, 0); b.Cols == 0 {
		return
	}
	defer w.freeFrom(len(w.blocks))
	vectors := r.Vectors.Block(start, skipped, count, b.Rows)
	conjugates, overlaps := w.Clone(vectors), w.NewMatrix(count, count)
	conjugate(conjugates.Data)
	prim.MatMul(w.team, overlaps.factor(), conjugates.factor(), vectors.factor().T())
	half := Upper
	for i, scale := range r.Scales[start:][:count] {
		if adjoint {
			half, scale = Lower, Conj(scale)
		}
		*overlaps.At(i, i) = 1
		if scale != 0 {
			*overlaps.At(i, i) = 1 / scale
		}
	}
	weights := w.Product(conjugates, b)
	w.SolveTriangular(overlaps, half, weights)
	w.Poll()
	prim.MatMulAdd(w.team, b.factor(), vectors.factor().T(), weights.factor(), -1)
}

// ApplyAll multiplies b by r from the left, and returns it.
func (w *Work[T]) ApplyAll(r Reflections[T], b Matrix[T]) Matrix[T] {
	for group := (len(r.Scales)+groupSize-1)/groupSize - 1; group >= 0; group-- {
		w.applyGroup(r, group*groupSize, b, false)
	}
	return b
}

// FactorQR replaces a with R, and returns Q.
func (w *Work[T]) FactorQR(a Matrix[T]) Reflections[T] {
	count := min(a.Rows, a.Cols)
	q, sums := w.NewReflections(count, a.Rows, 0), Room[T](w, groupSize)
	for start := 0; start < count; start += groupSize {
		end := min(start+groupSize, count)
		for k := start; k < end; k++ {
			q.zeroColumn(k, a.Block(k, k, a.Rows-k, end-k), sums)
		}
		w.applyGroup(q, start, a.From(0, end), true)
	}
	return q
}

// ToHessenberg replaces a with adjoint(Q)*a*Q, which is real on its first subdiagonal and zero below, and returns Q.
// If a is Hermitian, what lies above the diagonal is left meaningless.
func (w *Work[T]) ToHessenberg(a Matrix[T], hermitian bool) Reflections[T] {
	q, spare := w.NewReflections(a.Rows-1, a.Rows, 1), Room[T](w, a.Rows)
	for k := range a.Rows - 1 {
		w.Poll()
		q.zeroColumn(k, a.From(k+1, k), spare)
		if hermitian {
			q.reflectRows(k, a.From(k+1, k+1), spare)
		} else {
			q.reflectRows(k, a.From(0, k+1), spare)
		}
	}
	return q
}

// toBidiagonal finds a real upper bidiagonal B such that a = left*B*adjoint(right). It overwrites a, which has no
// more columns than rows.
func (w *Work[T]) toBidiagonal(a Matrix[T]) (left, right Reflections[T], diagonal, above []float64) {
	n := a.Cols
	left, right = w.NewReflections(n, a.Rows, 0), w.NewReflections(n-1, n, 1)
	diagonal, above = Room[float64](w, n), Room[float64](w, n-1)
	spare := Room[T](w, n)
	for k := range n {
		w.Poll()
		left.zeroColumn(k, a.From(k, k), spare)
		diagonal[k] = RealPart(*a.At(k, k))
		if k < n-1 {
			copy(right.vector(k), a.Row(k)[k+1:])
			conjugate(right.vector(k))
			above[k] = right.aim(k)
			right.reflectRows(k, a.From(k+1, k+1), spare)
		}
	}
	return left, right, diagonal, above
}
