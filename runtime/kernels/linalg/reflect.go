package linalg

import (
	"math"

	"libtfgo/runtime/compute/prim"
)

// reflections is a unitary matrix, kept as a product of Householder reflections I - scale*v*adjoint(v).
type reflections[T scalar] struct {
	// Row k of vectors is the v of reflection k. It starts with k+shift zeros.
	vectors matrix[T]
	scales  []T
	shift   int
}

// groupSize is how many reflections are applied in one product.
const groupSize = 32

func (w *work[T]) newReflections(count, length, shift int) reflections[T] {
	r := reflections[T]{w.matrix(count, length), room[T](w, count), shift}
	clear(r.vectors.data)
	return r
}

// vector returns the part of reflection k's vector that is not zero.
func (r reflections[T]) vector(k int) []T { return r.vectors.row(k)[k+r.shift:] }

// aim replaces the contents of vector k with the reflection whose adjoint sends them to a multiple of the first axis,
// and returns that multiple.
func (r reflections[T]) aim(k int) float64 {
	v := r.vector(k)
	head, tail := v[0], norm(v[1:])
	if tail == 0 && imag(toComplex(head)) == 0 {
		v[0], r.scales[k] = 0, 0
		return realPart(head)
	}
	length := math.Hypot(abs(head), tail)
	if realPart(head) >= 0 {
		length = -length
	}
	target := fromReal[T](length)
	divide(v[1:], head-target)
	v[0], r.scales[k] = 1, (target-head)/target
	return length
}

// zeroColumn makes reflection k the one that clears a's first column below its top, and applies its adjoint to a.
// Sums is room for a row.
func (r reflections[T]) zeroColumn(k int, a matrix[T], sums []T) {
	v := r.vector(k)
	for i := range v {
		v[i], *a.at(i, 0) = *a.at(i, 0), 0
	}
	*a.at(0, 0) = fromReal[T](r.aim(k))
	rest := a.from(0, 1)
	sums = sums[:rest.cols]
	clear(sums)
	for i, x := range v {
		addScaled(sums, conj(x), rest.row(i))
	}
	scale := conj(r.scales[k])
	for i, x := range v {
		addScaled(rest.row(i), -scale*x, sums)
	}
}

// reflectRows multiplies a by reflection k from the right. Conjugates is room for a row.
func (r reflections[T]) reflectRows(k int, a matrix[T], conjugates []T) {
	v := r.vector(k)
	conjugates = conjugates[:copy(conjugates, v)]
	conjugate(conjugates)
	for i := range a.rows {
		addScaled(a.row(i), -r.scales[k]*dot(a.row(i), v), conjugates)
	}
}

// applyGroup multiplies b from the left by the group of reflections from start on, or by its adjoint. With their
// vectors as the columns of V, their product is I - V*inverse(S)*adjoint(V), where S is the upper triangle of
// adjoint(V)*V with the reciprocals of the scales on its diagonal.
func (w *work[T]) applyGroup(r reflections[T], start int, b matrix[T], adjoint bool) {
	count, skipped := min(groupSize, len(r.scales)-start), start+r.shift
	if b = b.from(skipped, 0); b.cols == 0 {
		return
	}
	defer w.freeFrom(len(w.blocks))
	vectors := r.vectors.block(start, skipped, count, b.rows)
	conjugates, overlaps := w.clone(vectors), w.matrix(count, count)
	conjugate(conjugates.data)
	prim.MatMul(w.team, overlaps.factor(), conjugates.factor(), vectors.factor().T())
	half := upper
	for i, scale := range r.scales[start:][:count] {
		if adjoint {
			half, scale = lower, conj(scale)
		}
		*overlaps.at(i, i) = 1
		if scale != 0 {
			*overlaps.at(i, i) = 1 / scale
		}
	}
	weights := w.product(conjugates, b)
	w.solveTriangular(overlaps, half, weights)
	w.poll()
	prim.MatMulAdd(w.team, b.factor(), vectors.factor().T(), weights.factor(), -1)
}

// applyAll multiplies b by r from the left, and returns it.
func (w *work[T]) applyAll(r reflections[T], b matrix[T]) matrix[T] {
	for group := (len(r.scales)+groupSize-1)/groupSize - 1; group >= 0; group-- {
		w.applyGroup(r, group*groupSize, b, false)
	}
	return b
}

// factorQR replaces a with R, and returns Q.
func (w *work[T]) factorQR(a matrix[T]) reflections[T] {
	count := min(a.rows, a.cols)
	q, sums := w.newReflections(count, a.rows, 0), room[T](w, groupSize)
	for start := 0; start < count; start += groupSize {
		end := min(start+groupSize, count)
		for k := start; k < end; k++ {
			q.zeroColumn(k, a.block(k, k, a.rows-k, end-k), sums)
		}
		w.applyGroup(q, start, a.from(0, end), true)
	}
	return q
}

// toHessenberg replaces a with adjoint(Q)*a*Q, which is real on its first subdiagonal and zero below, and returns Q.
// If a is Hermitian, what lies above the diagonal is left meaningless.
func (w *work[T]) toHessenberg(a matrix[T], hermitian bool) reflections[T] {
	q, spare := w.newReflections(a.rows-1, a.rows, 1), room[T](w, a.rows)
	for k := range a.rows - 1 {
		w.poll()
		q.zeroColumn(k, a.from(k+1, k), spare)
		if hermitian {
			q.reflectRows(k, a.from(k+1, k+1), spare)
		} else {
			q.reflectRows(k, a.from(0, k+1), spare)
		}
	}
	return q
}

// toBidiagonal finds a real upper bidiagonal B such that a = left*B*adjoint(right). It overwrites a, which has no
// more columns than rows.
func (w *work[T]) toBidiagonal(a matrix[T]) (left, right reflections[T], diagonal, above []float64) {
	n := a.cols
	left, right = w.newReflections(n, a.rows, 0), w.newReflections(n-1, n, 1)
	diagonal, above = room[float64](w, n), room[float64](w, n-1)
	spare := room[T](w, n)
	for k := range n {
		w.poll()
		left.zeroColumn(k, a.from(k, k), spare)
		diagonal[k] = realPart(*a.at(k, k))
		if k < n-1 {
			copy(right.vector(k), a.row(k)[k+1:])
			conjugate(right.vector(k))
			above[k] = right.aim(k)
			right.reflectRows(k, a.from(k+1, k+1), spare)
		}
	}
	return left, right, diagonal, above
}
