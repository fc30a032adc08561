package layer

import (
	"math"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/compute/simd"
)

// LayerNorm gives each row a mean of 0 and a variance of 1, and then scales and shifts it:
// (x - mean) / sqrt(variance + Epsilon) * Scale + Offset.
type LayerNorm struct {
	// Width is the number of elements in a row.
	Width   int
	Epsilon float32
	// Scale and Offset hold a value for each element of a row, one for all, or none.
	Scale, Offset []float32
}

// normPiece is how many elements are summed in float32.
const normPiece = 2048

var floatZero = []float32{0}

// Run fills dst with the normalised rows of x + residual, or of x if residual is nil. Both may be dst itself. It throws
// if the sizes disagree or the team is cancelled.
func (n LayerNorm) Run(team parallel.Team, dst, x, residual []float32) {
	if len(x) != len(dst) || residual != nil && len(residual) != len(dst) || len(dst) > 0 && (n.Width <= 0 || len(dst)%n.Width != 0) {
		status.Refusef("a layer norm of width %d cannot make %d elements of %d and %d", n.Width, len(dst), len(x), len(residual))
	}
	n.Scale, n.Offset = n.parameter("scales", n.Scale, floatOne), n.parameter("offsets", n.Offset, floatZero)
	const passes, rowOverhead = 4, 256
	if rows, grain := len(dst)/max(n.Width, 1), parallel.Grain(passes*n.Width+rowOverhead); rows < 2*grain {
		n.runRows(dst, x, residual, 0, rows)
	} else {
		n.share(team, dst, x, residual, grain)
	}
}

func (n LayerNorm) parameter(name string, values, absent []float32) []float32 {
	if len(values) == 0 {
		return absent
	}
	if len(values) != 1 && len(values) != n.Width {
		status.Refusef("a layer norm of width %d cannot have %d %s", n.Width, len(values), name)
	}
	return values
}

// share is apart from Run so that only large work pays for the closure.
func (n LayerNorm) share(team parallel.Team, dst, x, residual []float32, grain int) {
	team.For(len(dst)/n.Width, grain, func(start, end int) { n.runRows(dst, x, residual, start, end) })
}

func (n *LayerNorm) runRows(dst, x, residual []float32, start, end int) {
	r, scalar := &simd.Slices().Float32, buffer.NewScratch[float32](1)
	defer scalar.Free()
	for at := start * n.Width; at < end*n.Width; at += n.Width {
		row, from := dst[at:][:n.Width], x[at:][:n.Width]
		if residual != nil {
			r.Add(row, from, residual[at:][:n.Width])
			from = row
		}
		scalar.Data[0] = float32(meanOf(r.Sum, from))
		r.Sub(row, from, scalar.Data)
		scalar.Data[0] = float32(1 / math.Sqrt(meanOf(r.SumSquares, row)+float64(n.Epsilon)))
		r.Mul(row, row, scalar.Data)
		r.MulAdd(row, row, n.Scale, n.Offset)
	}
}

func meanOf(sum func([]float32) float32, row []float32) float64 {
	total := 0.0
	for at := 0; at < len(row); at += normPiece {
		total += float64(sum(row[at:min(at+normPiece, len(row))]))
	}
	return total / float64(len(row))
}
