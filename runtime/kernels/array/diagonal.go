package array

import (
	"strings"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "Diag", New: op.Fixed(shapeDiag, runDiag)},
		op.Def{Name: "DiagPart", New: op.Fixed(shapeDiagPart, runDiagPart)},
	)
	for _, version := range []string{"", "V2", "V3"} {
		op.Register(
			op.Def{Name: "MatrixDiag" + version, New: packing(1, diagonals.shapeMatrix, diagonals.runMatrix)},
			op.Def{Name: "MatrixDiagPart" + version, New: packing(1, diagonals.shapePart, diagonals.runPart)},
			op.Def{Name: "MatrixSetDiag" + version, New: packing(2, diagonals.shapeSet, diagonals.runSet)},
		)
	}
}

func shapeDiag(s *op.Shapes) {
	shape := s.AtLeast(0, 1)
	s.Set(0, s.Joined(shape, shape)...)
}

func runDiag(c *op.Call) {
	count := c.In(0).Count()
	diagonal := prim.Strided{Tensor: zeroedOutput(c), Strides: []int{count + 1}}
	prim.Copy(c.Team(), tensor.Shape{count}, diagonal, prim.Strided{Tensor: c.In(0), Strides: []int{1}})
}

func shapeDiagPart(s *op.Shapes) {
	shape := s.Shape(0)
	first, second := shape[:len(shape)/2], shape[len(shape)/2:]
	if !first.Compatible(second) {
		status.Refusef("the two halves of the shape must be equal, got %v", shape)
	}
	s.Set(0, first.Merge(second)...)
}

func runDiagPart(c *op.Call) {
	count := c.OutShape(0).Count()
	emitView(c, 0, tensor.Shape{count}, prim.Strided{Tensor: c.In(0), Strides: []int{count + 1}})
}

// diagonals describes how a band of each matrix is packed: a row for each diagonal, the highest first, with the
// short ones pushed to the left or the right. The first versions of the ops know only the main diagonal.
type diagonals struct {
	// bandInput is the index of the input k, which names the lowest and the highest diagonal. Version 1 lacks it.
	bandInput              int
	rightAbove, rightBelow bool
}

func packing(bandInput int, rule func(diagonals, *op.Shapes), run func(diagonals, *op.Call)) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		d := diagonals{bandInput: bandInput}
		if a.Has("align") {
			d.rightAbove = strings.HasPrefix(a.String("align"), "RIGHT")
			d.rightBelow = strings.HasSuffix(a.String("align"), "RIGHT")
		}
		return op.Kernel{
			Shape: func(s *op.Shapes) { rule(d, s) },
			Run:   func(c *op.Call) { run(d, c) },
		}
	}
}

func (d diagonals) band(s *op.Shapes) (lowest, highest int) {
	if s.NumInputs() <= d.bandInput {
		return 0, 0
	}
	wantAtMostVector(s, d.bandInput)
	k := s.Ints(d.bandInput)
	if len(k) < 1 || len(k) > 2 || k[0] > k[len(k)-1] {
		status.Refusef("k must be one diagonal, or the lowest and the highest, got %v", k)
	}
	return k[0], k[len(k)-1]
}

// packedShape returns the shape of the packed band of the matrices at input 0.
func (d diagonals) packedShape(s *op.Shapes) tensor.Shape {
	shape := s.AtLeast(0, 2)
	batch, rows, cols := shape[:len(shape)-2], shape[len(shape)-2], shape[len(shape)-1]
	lowest, highest := d.band(s)
	longest := unknown
	if rows != unknown && cols != unknown {
		if lowest != 0 && (lowest <= -rows || lowest >= cols) || highest != 0 && (highest <= -rows || highest >= cols) {
			status.Refusef("a matrix of %d by %d has no diagonals %d to %d", rows, cols, lowest, highest)
		}
		longest = min(rows+min(highest, 0), cols-max(lowest, 0))
	}
	if lowest == highest {
		return s.Joined(batch, []int{longest})
	}
	return s.Joined(batch, []int{highest - lowest + 1, longest})
}

// diagonalMover copies one diagonal of every matrix, given its place in the matrices and in their packed form.
type diagonalMover func(shape tensor.Shape, inMatrices, inPacked prim.Strided)

// eachDiagonal calls move for each diagonal of the band.
func (d diagonals) eachDiagonal(c *op.Call, matrices, packed *tensor.Tensor, move diagonalMover) {
	if matrices.Count() == 0 || packed.Count() == 0 {
		return
	}
	lowest, highest := d.band(&c.Shapes)
	rows, cols, longest := matrices.Dim(-2), matrices.Dim(-1), packed.Dim(-1)
	shape := tensor.Shape{matrices.Count() / (rows * cols), 0}
	inMatrices := prim.Strided{Tensor: matrices, Strides: []int{rows * cols, cols + 1}}
	inPacked := prim.Strided{Tensor: packed, Strides: []int{(highest - lowest + 1) * longest, 1}}
	for k := max(lowest, 1-rows); k <= min(highest, cols-1); k++ {
		status.Check(c.Team().Cancel.Err())
		shape[1] = min(rows+min(k, 0), cols-max(k, 0))
		inMatrices.Offset, inPacked.Offset = max(k, -k*cols), (highest-k)*longest
		if (k < 0 || d.rightAbove) && (k > 0 || d.rightBelow) {
			inPacked.Offset += longest - shape[1]
		}
		move(shape, inMatrices, inPacked)
	}
}

// padding returns the padding value, which is the last input. Version 1 has none, and gets nil, which fills with zero.
func padding(c *op.Call) *tensor.Tensor {
	if c.NumInputs() == 1 {
		return nil
	}
	return c.In(c.NumInputs() - 1)
}

func (d diagonals) shapePart(s *op.Shapes) {
	if s.NumInputs() > 1 {
		wantScalars(s, 2)
	}
	s.Set(0, d.packedShape(s)...)
}

func (d diagonals) runPart(c *op.Call) {
	prim.Fill(c.Team(), c.Out(0), padding(c))
	d.eachDiagonal(c, c.In(0), c.Out(0), func(shape tensor.Shape, from, to prim.Strided) {
		prim.Copy(c.Team(), shape, to, from)
	})
}

func (d diagonals) shapeSet(s *op.Shapes) {
	s.Same(0, 0)
	s.Want(1, d.packedShape(s)...)
}

func (d diagonals) unpack(c *op.Call, matrices, packed *tensor.Tensor) {
	d.eachDiagonal(c, matrices, packed, func(shape tensor.Shape, to, from prim.Strided) {
		prim.Copy(c.Team(), shape, to, from)
	})
}

func (d diagonals) runSet(c *op.Call) { d.unpack(c, writableCopy(c), c.In(1)) }

func (d diagonals) shapeMatrix(s *op.Shapes) {
	packed := s.AtLeast(0, 1)
	batch, longest := packed[:len(packed)-1], packed[len(packed)-1]
	lowest, highest := d.band(s)
	if lowest != highest {
		last := len(batch) - 1
		if last < 0 || !tensor.SizesMatch(batch[last], highest-lowest+1) {
			status.Refusef("the shape %v does not have a row for each of the diagonals %d to %d", packed, lowest, highest)
		}
		batch = batch[:last]
	}
	s.Set(0, s.Joined(batch, []int{unknown, unknown})...)
	rows, cols := unknown, unknown
	if s.NumInputs() > 1 {
		wantScalars(s, 2, 3, 4)
		rows, cols = s.Int(2), s.Int(3)
	}
	if longest == unknown {
		return
	}
	minRows, minCols := op.AddSizes(longest, -min(highest, 0)), op.AddSizes(longest, max(lowest, 0))
	switch {
	case rows == unknown && cols == unknown:
		rows, cols = max(minRows, minCols), max(minRows, minCols)
	case rows == unknown:
		rows = minRows
	case cols == unknown:
		cols = minCols
	}
	if rows < minRows || cols < minCols || rows != minRows && cols != minCols {
		status.Refusef("in a matrix of %d by %d, the longest of the diagonals %d to %d does not have %d elements",
			rows, cols, lowest, highest, longest)
	}
	s.Set(0, s.Joined(batch, []int{rows, cols})...)
}

func (d diagonals) runMatrix(c *op.Call) {
	prim.Fill(c.Team(), c.Out(0), padding(c))
	d.unpack(c, c.Out(0), c.In(0))
}
