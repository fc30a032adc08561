package prim

import (
	"unsafe"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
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

// PackPlane writes out, row after row, a small matrix of plain elements of the given size. Strides are in bytes.
func PackPlane(dst, src unsafe.Pointer, size, rows, cols, rowStride, colStride int) {
	element := moversBySize[size]
	move := element.strided
	switch colStride {
	case size:
		move = element.runs
	case 0:
		move = element.repeats
	}
	move(dst, src, copyAxis{rows, cols * size, rowStride}, copyAxis{cols, size, colStride})
}

// Folds reports whether Fold can be called.
func (l *Loop) Folds() bool { return l.fold != nil }

// Fold reduces src, seen as dst.Count rows, on the calling thread.
func (l *Loop) Fold(dst, src Span) { l.fold(dst, src) }
