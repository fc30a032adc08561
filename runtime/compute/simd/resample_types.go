package simd

// Tap is one term of a weighted sum of rows.
type Tap struct {
	Row    int32
	Weight float32
}

// Between is a place that lies Fraction of the way from row Low to row High.
type Between struct {
	Low, High int32
	Fraction  float32
}

// Move sends one row to another.
type Move struct{ From, To int32 }
