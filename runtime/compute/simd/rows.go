package simd

import "libtfgo/runtime/base/tensor"

// Moves says how the operands of a row routine go on. Operand k has its two bits shifted left by 2k.
type Moves = uint

const (
	// AlongRow marks an operand that has a value for each element of a row.
	AlongRow Moves = 1 << iota
	// AcrossRows marks an operand that has other values for each row. With neither bit it has one value for all.
	AcrossRows
)

// RowRoutines give the same bits as FloatRoutines would for one row after another, but pay for only one call. There is
// at least one row, of at least one element, and nothing is checked.
type RowRoutines[T tensor.Float] struct {
	Add, Sub, Mul, Div, SquaredDifference, Share func(dst, x, y []T, width int, moves Moves)
	MulAdd                                       func(dst, x, y, z []T, width int, moves Moves)
	// The folds store one value for each row of x.
	Sum, Greatest func(dst, x []T, width int)
}

// allRowRoutines are those of one level.
type allRowRoutines struct {
	Float32 RowRoutines[float32]
	Float64 RowRoutines[float64]
}

// rowInstallers replace the Go twins with the assembly of each level that has some.
var rowInstallers [numLevels]func(*allRowRoutines)

func (r *allRowRoutines) install(level Level, s *SliceRoutines) {
	r.Float32, r.Float64 = rowByRow(&s.Float32), rowByRow(&s.Float64)
	if rowInstallers[level] != nil {
		rowInstallers[level](r)
	}
}

// Rows returns the routines of the active level for T.
func Rows[T tensor.Float]() *RowRoutines[T] {
	Slices()
	all := &sliceRoutines[active].rows
	if routines, ok := any(&all.Float32).(*RowRoutines[T]); ok {
		return routines
	}
	return any(&all.Float64).(*RowRoutines[T])
}

// rowOf returns what an operand holds for one row.
func rowOf[T any](operand []T, row, width int, moves Moves) []T {
	if moves&AlongRow == 0 {
		width = 1
	}
	if moves&AcrossRows == 0 {
		row = 0
	}
	return operand[row*width:][:width]
}

// rowByRow returns the Go twins.
func rowByRow[T tensor.Float](r *FloatRoutines[T]) RowRoutines[T] {
	each := func(f func(dst, x, y []T)) func(dst, x, y []T, width int, moves Moves) {
		return func(dst, x, y []T, width int, moves Moves) {
			for row := range len(dst) / width {
				f(dst[row*width:][:width], rowOf(x, row, width, moves), rowOf(y, row, width, moves>>2))
			}
		}
	}
	folding := func(f func(x []T) T) func(dst, x []T, width int) {
		return func(dst, x []T, width int) {
			for row := range dst {
				dst[row] = f(x[row*width:][:width])
			}
		}
	}
	return RowRoutines[T]{
		Add: each(r.Add), Sub: each(r.Sub), Mul: each(r.Mul), Div: each(r.Div), Share: each(r.Share),
		SquaredDifference: each(r.SquaredDifference), Sum: folding(r.Sum), Greatest: folding(r.Greatest),
		MulAdd: func(dst, x, y, z []T, width int, moves Moves) {
			for row := range len(dst) / width {
				factor, term := rowOf(y, row, width, moves>>2), rowOf(z, row, width, moves>>4)
				r.MulAdd(dst[row*width:][:width], rowOf(x, row, width, moves), factor, term)
			}
		},
	}
}
