package factor

// Reflections is a unitary matrix, kept as a product of Householder reflections I - scale*v*adjoint(v).
type Reflections[T Scalar] struct {
	// Row k of Vectors is the v of reflection k. It starts with k+shift zeros.
	Vectors Matrix[T]
	Scales  []T
	shift   int
}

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
func (w *Work[T]) aim(r Reflections[T], k int) float64 {
	v := r.vector(k)
	head, tail := v[0], Norm(v[1:])
	if tail == 0 && imag(toComplex(head)) == 0 {
		v[0], r.Scales[k] = 0, 0
		return RealPart(head)
	}
	size := length(Abs(head), tail)
	if size < nearlySubnormal {
		setScaled(v, boost, v)
		return w.aim(r, k) / boost
	}
	if RealPart(head) >= 0 {
		size = -size
	}
	target := FromReal[T](size)
	w.divide(v[1:], head-target)
	v[0], r.Scales[k] = 1, target-head
	Divide(r.Scales[k:k+1], target)
	return size
}

// roomToReflect returns the spare elements that reflecting a matrix needs.
func (w *Work[T]) roomToReflect(a Matrix[T]) []T { return Room[T](w, a.Rows+a.Cols) }

// zeroColumn makes reflection k the one that clears a's first column below its top, and applies its adjoint to a.
func (w *Work[T]) zeroColumn(r Reflections[T], k int, a Matrix[T], spare []T) {
	v := r.vector(k)
	for i := range v {
		v[i], a.Data[i*a.Stride] = a.Data[i*a.Stride], 0
	}
	a.Data[0] = FromReal[T](w.aim(r, k))
	w.reflectColumns(v, Conj(r.Scales[k]), a.From(0, 1), spare)
}

// conjugated returns the conjugate of v, for which it may use spare.
func conjugated[T Scalar](v, spare []T) []T {
	if !isReal[T]() {
		v = spare[:copy(spare, v)]
		conjugate(v)
	}
	return v
}

// reflectColumns multiplies a by a reflection from the left.
func (w *Work[T]) reflectColumns(v []T, scale T, a Matrix[T], spare []T) {
	if a.Cols == 0 {
		return
	}
	sums := spare[:a.Cols]
	clear(sums)
	w.addRows(sums, conjugated(v, spare[a.Cols:]), a)
	w.subtractOuter(a, v, setScaled(sums, scale, sums))
}

// reflectRows multiplies a by a reflection from the right.
func (w *Work[T]) reflectRows(v []T, scale T, a Matrix[T], spare []T) {
	dots := spare[:a.Rows]
	w.dotRows(dots, a, v)
	w.subtractOuter(a, setScaled(dots, scale, dots), conjugated(v, spare[a.Rows:]))
}

// ToHessenberg replaces a with adjoint(Q)*a*Q, which is real on its first subdiagonal and zero below, and returns Q.
// If a is Hermitian, what lies above the diagonal is left meaningless.
func (w *Work[T]) ToHessenberg(a Matrix[T], hermitian bool) Reflections[T] {
	q, spare := w.NewReflections(a.Rows-1, a.Rows, 1), w.roomToReflect(a)
	done := 0
	if hermitian {
		done = w.startTridiagonal(a, q)
	}
	for k := done; k < a.Rows-1; k++ {
		w.Poll()
		w.zeroColumn(q, k, a.From(k+1, k), spare)
		first := 0
		if hermitian {
			first = k + 1
		}
		w.reflectRows(q.vector(k), q.Scales[k], a.From(first, k+1), spare)
	}
	return q
}

// toBidiagonal finds a real upper bidiagonal B such that a = left*B*adjoint(right). It overwrites a, which has no
// more columns than rows.
func (w *Work[T]) toBidiagonal(a Matrix[T]) (left, right Reflections[T], diagonal, above []float64) {
	n := a.Cols
	left, right = w.NewReflections(n, a.Rows, 0), w.NewReflections(n-1, n, 1)
	diagonal, above = Room[float64](w, n), Room[float64](w, n-1)
	spare := w.roomToReflect(a)
	for k := w.startBidiagonal(a, left, right, band{diagonal, above}); k < n; k++ {
		w.Poll()
		w.zeroColumn(left, k, a.From(k, k), spare)
		diagonal[k] = RealPart(*a.At(k, k))
		if k < n-1 {
			copy(right.vector(k), a.Row(k)[k+1:])
			conjugate(right.vector(k))
			above[k] = w.aim(right, k)
			w.reflectRows(right.vector(k), right.Scales[k], a.From(k+1, k+1), spare)
		}
	}
	return left, right, diagonal, above
}
