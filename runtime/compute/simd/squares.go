package simd

// A matrix unit, such as Intel's AMX, multiplies squares of words. It has no epilogue and cannot follow a table of
// rows. So it only sums what makes whole squares, and narrow tiles go on from its sums.

const (
	// SquareSide is the rows of a square, and the words in each.
	SquareSide = 16
	// SumsStride is the bytes from one row of Squares.Sums to the next.
	SumsStride = 256
)

// Squares describes Sums = A*B for the words of narrow tiles. Addresses come from Address, and strides are in bytes.
type Squares struct {
	// Down and Deep count the squares of A. Across counts the vectors in a row of B. None may be zero.
	Down, Deep, Across int
	A, AStride         uintptr
	B, BStride         uintptr
	Sums               uintptr
	// What lies from Ahead to AheadEnd is fetched into the cache meanwhile, as far as there is time.
	Ahead, AheadEnd uintptr
}

// multiplySquares is the Go twin of a matrix unit.
func (n *Narrow) multiplySquares(s *Squares) {
	for row := range uintptr(s.Down * SquareSide) {
		var floats [portableLanes]float32
		var integers [portableLanes]int32
		n.addRun(&floats, &integers, s.A+row*s.AStride, s.B, s.BStride, s.Deep*SquareSide)
		sums := Tiles{C: s.Sums + row*SumsStride, Columns: portableLanes}
		if n.Right == BFloat16 {
			finishRow(&sums, floats)
		} else {
			finishRow(&sums, integers)
		}
	}
}
