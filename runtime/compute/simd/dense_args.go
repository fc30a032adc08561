package simd

// Tiles describes a column of tiles of a matrix product: C = clamp((Scale*A*B + Shifts)*Scales + Bias + Addend). Each
// step but the product is optional, and is rounded. A routine moves Table, C, Addend and Ahead past what it has done,
// so the next call continues.
//
// Addresses come from Address, and strides are in bytes.
type Tiles struct {
	// Count tiles lie one below the other. Each has Rows rows and Columns columns.
	Count, Rows, Columns int
	// NextB, unless it is zero, puts the tiles side by side instead, and leads from the B of one to that of the next.
	// All are then whole vectors wide, and a routine moves B, C, Shifts, Scales, Bias and Addend.
	NextB uintptr
	// A row of A is Segments runs of Depth elements, which may lie anywhere. Table holds the address of the first
	// run of each row; those of the next runs are TableStride further on.
	Segments, Depth    int
	Table, TableStride uintptr
	// Starts, unless it is zero, is for an A whose runs do not lie together. It holds an address for each segment, and
	// Table an offset from those for each row. Step leads to the next element of a run.
	Starts, Step uintptr
	// The rows of B must be readable up to a whole number of vectors.
	B, BStride uintptr
	C, CStride uintptr
	// Resumes says that C holds the sums over an earlier part of the depth, which are part of A*B.
	Resumes bool
	// Shifts, Scales and Bias, if not zero, hold a value for each column.
	Shifts, Scales, Bias uintptr
	// Addend, if not zero, holds a value for each element. It may be C.
	Addend, AddendStride uintptr
	Scaled, Clamped      bool
	Scale, Min, Max      float64
	// Ahead is the first row of the B that comes next, which is fetched into the cache meanwhile, up to AheadEnd.
	Ahead, AheadStride, AheadEnd uintptr

	// Sums, unless it is zero, has what a matrix unit has summed of A*B, and moves as Table does. See Squares.
	Sums uintptr

	// The rest is for narrow tiles of integers, which take no Starts. Exact stores A*B as int32, and has no other step.
	Exact bool
	// RowFactors, if not zero, holds a RowFactor for each row, and moves as Table does. It turns A*B into
	// (A*B + Offset*ColumnSums)*Scale. ColumnSums is zero, or readable up to a whole number of vectors.
	RowFactors, ColumnSums uintptr
}

// RowFactor maps the floats of a row to integers, or their sums back.
type RowFactor struct{ Scale, Offset float32 }

// Range has the bounds of some floats and of zero, and the sum of their sizes. The bounds hold only if that sum
// is finite.
type Range struct{ Least, Greatest, Total float32 }

// Windows describes a row of windows that slide over an image whose channels lie together. Each window yields one
// pixel, channel by channel. A routine moves In and Out past what it has done, so the next call continues.
//
// Addresses come from Address, and strides are in bytes.
type Windows struct {
	// There are Count groups of Pixels windows.
	Count, Pixels, Channels int
	// In is the first element of the first window, and InStride leads to the next window.
	In, InStride   uintptr
	Out, OutStride uintptr
	// Taps counts a window's pixels in each of three dimensions, outermost first. None may be zero.
	Taps       [3]int
	TapStrides [3]uintptr
	// Weights holds the factors of a weighted sum, for each tap and channel.
	Weights       uintptr
	WeightStrides [3]uintptr
	// Members is for GroupSum alone, and counts the channels of a group. Weights then has that many rows for each tap,
	// which lie OutStride apart.
	Members int
	// A weighted sum becomes clamp((sum + Shifts)*Scales + Bias). Those that are not zero hold a value for each channel.
	Shifts, Scales, Bias uintptr
	Clamped              bool
	Min, Max             float64
	// Divisor turns a sum into a mean.
	Divisor float64
	// Outside is for the routines of Overlaps alone. It counts the columns at the start and at the end of each group
	// that are padding, and are not read. Neither may exceed half the width of a window.
	Outside [2]int
}

// Mix describes Count runs of a transform that maps a few rows of Length elements to a few others, column by column.
// The results may replace the inputs. A routine changes no field.
//
// Addresses come from Address, and strides are in bytes.
type Mix struct {
	Count, Length int
	// In holds the rows of the first run, and InStep leads to the next run.
	In     [6]uintptr
	InStep uintptr
	// OutStride leads to the next row of a run, and OutStep to the next run.
	Out, OutStride, OutStep uintptr

	// The rest is for FromProducts, which stores only the first Outputs rows. It finishes them as Windows does, and
	// with Adds it adds what lies AddendOffset after their places before it clamps them.
	Outputs              int
	Shifts, Scales, Bias uintptr
	AddendOffset         uintptr
	Adds, Clamped        bool
	Min, Max             float64
}
