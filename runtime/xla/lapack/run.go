package lapack

import (
	"slices"
	"unsafe"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/factor"
	"libtfgo/runtime/compute/prim"
)

// port is an operand or a result of one member of the batch, as a matrix. A vector is one row.
type port struct {
	dtype      tensor.DType
	rows, cols int
}

// Bind returns a function that runs the plan on the memory of the results and then the operands. It throws if memory
// runs out or the team is cancelled.
func (p *Plan) Bind() func(team parallel.Team, memory []unsafe.Pointer) {
	r := &routines[p.routine]
	if !p.dtype.Is(tensor.Complexes) {
		return bind(p, r.onReal)
	}
	return bind(p, r.onComplex)
}

func bind[T factor.Scalar](p *Plan, run func(*member[T])) func(parallel.Team, []unsafe.Pointer) {
	operands, results := p.arrays()
	var ports []port
	cost := 256
	for _, array := range slices.Concat(results, operands) {
		dims := slices.Concat([]int{1, 1}, array.Dims)
		ports = append(ports, port{array.DType, dims[len(dims)-2], dims[len(dims)-1]})
		cost += 32 * array.Dims.Count()
	}
	return func(team parallel.Team, memory []unsafe.Pointer) {
		factor.Each(team, p.count, cost, func(w *factor.Work[T], index int) {
			run(&member[T]{w, p.flags, ports, len(results), memory, index})
		})
	}
}

// member is the work on one member of the batch, which is done in double precision.
type member[T factor.Scalar] struct {
	*factor.Work[T]
	flags   [4]int
	ports   []port
	results int
	memory  []unsafe.Pointer
	index   int
}

func (m *member[T]) span(place int) prim.Span {
	p := m.ports[place]
	return prim.Span{Data: unsafe.Add(m.memory[place], m.index*p.rows*p.cols*p.dtype.Size()), Count: p.rows * p.cols}
}

// read returns a copy of the elements of operand i.
func read[E any, T factor.Scalar](m *member[T], i int) []E {
	from := m.span(m.results + i)
	values := factor.Room[E](m.Work, from.Count)
	if from.Count > 0 {
		prim.Conversion(tensor.DTypeOf[E](), m.ports[m.results+i].dtype).Run(prim.SliceSpan(values), prim.Operands{from})
	}
	return values
}

// write fills result o.
func write[E any, T factor.Scalar](m *member[T], o int, values []E) {
	if to := m.span(o); to.Count > 0 {
		prim.Conversion(m.ports[o].dtype, tensor.DTypeOf[E]()).Run(to, prim.Operands{prim.SliceSpan(values[:to.Count])})
	}
}

// in returns a copy of operand i.
func (m *member[T]) in(i int) factor.Matrix[T] {
	p := m.ports[m.results+i]
	return factor.MatrixOf(read[T](m, i), p.rows, p.cols)
}

// out fills result o from a matrix.
func (m *member[T]) out(o int, a factor.Matrix[T]) {
	if a.Stride != a.Cols {
		a = m.Clone(a)
	}
	write(m, o, a.Data)
}

// clearResults fills all the results with zeros, for a routine that may not compute them all.
func (m *member[T]) clearResults() {
	for o := range m.results {
		to := m.span(o)
		clear(unsafe.Slice((*byte)(to.Data), to.Count*m.ports[o].dtype.Size()))
	}
}

// report sets the last result, which is zero for success.
func (m *member[T]) report(succeeded bool) {
	info := (*int32)(m.span(m.results - 1).Data)
	*info = 1
	if succeeded {
		*info = 0
	}
}

func conjugate[T factor.Scalar](a factor.Matrix[T]) factor.Matrix[T] {
	if values, isComplex := any(a.Data).([]complex128); isComplex {
		for i, z := range values {
			values[i] = complex(real(z), -imag(z))
		}
	}
	return a
}

func (m *member[T]) transposed(a factor.Matrix[T]) factor.Matrix[T] { return conjugate(m.Adjoint(a)) }

// inAsLower returns a copy of operand 0, or of its adjoint, that has the given triangle as its lower one.
func (m *member[T]) inAsLower(uplo int) factor.Matrix[T] {
	if uplo == 'U' {
		return m.Adjoint(m.in(0))
	}
	return m.in(0)
}

func diagonalOf[T factor.Scalar](w *factor.Work[T], a factor.Matrix[T]) []T {
	values := factor.Room[T](w, min(a.Rows, a.Cols))
	for i := range values {
		values[i] = *a.At(i, i)
	}
	return values
}
