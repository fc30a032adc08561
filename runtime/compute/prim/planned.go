package prim

import (
	"unsafe"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/simd"
)

// This file serves compilers, which know shapes in advance, have checked bounds, and hold addresses and no tensors.

// PlannedCopy is a Copy whose loops have been chosen.
type PlannedCopy struct {
	job   planeCopy
	outer []copyAxis
}

// PlanCopy prepares Copy for a shape that is not empty, and for the strides of both sides.
func PlanCopy(dtype tensor.DType, shape tensor.Shape, dstStrides, srcStrides []int) *PlannedCopy {
	element := moverOf(dtype)
	job, outer := planCopy(element, mergeCopyAxes(appendCopyAxes(nil, shape, dstStrides, srcStrides, element.size)))
	return &PlannedCopy{job, outer}
}

// Run copies, given the address of the first element that each side picks.
func (p *PlannedCopy) Run(team parallel.Team, dst, src unsafe.Pointer) {
	if job := &p.job; len(p.outer) == 0 && job.rows.size*job.cols.size*job.element.size < 2*copyGrainBytes {
		job.move(dst, src, job.rows, job.cols)
		return
	}
	p.job.run(team, dst, src, p.outer)
}

// Plane is a matrix in memory. Its strides are in elements.
type Plane struct {
	Data                 unsafe.Pointer
	RowStride, ColStride int
}

// DensePlane returns the plane whose rows of cols elements lie one after the other.
func DensePlane(data unsafe.Pointer, cols int) Plane { return Plane{data, cols, 1} }

// MovePlane copies a small matrix of plain elements of the given size, on the calling thread.
func MovePlane(size, rows, cols int, dst, src Plane) {
	element := moversBySize[size]
	move := element.strided
	switch {
	case dst.ColStride != 1:
	case src.ColStride == 1:
		move = element.runs
	case src.ColStride == 0:
		move = element.repeats
	}
	down := copyAxis{rows, dst.RowStride * size, src.RowStride * size}
	across := copyAxis{cols, dst.ColStride * size, src.ColStride * size}
	move(dst.Data, src.Data, down, across)
}

// TakesRows reports whether RunRows can be called.
func (l *Loop) TakesRows() bool { return l.rows != nil }

// RunRows is Run for rows of a width, with up to three operands that move as those of simd.RowRoutines do.
func (l *Loop) RunRows(dst, x, y, z Span, width int, moves simd.Moves) {
	l.rows(dst, x, y, z, width, moves)
}

// Folds reports whether Fold can be called.
func (l *Loop) Folds() bool { return l.fold != nil }

// Fold reduces src, seen as dst.Count rows, on the calling thread.
func (l *Loop) Fold(dst, src Span) { l.fold(dst, src) }
