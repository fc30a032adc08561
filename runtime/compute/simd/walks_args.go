package simd

// Walk describes a loop whose every step reads a few legs, which lie a fixed distance apart, and writes a few. A step
// takes one vector of each leg or, for complex numbers, a vector of real parts and then one of imaginary parts.
type Walk struct {
	// Dst or Src may in fact hold float32. Each run has its own factors, which follow those of the run before.
	Dst, Src, Factors *float64
	// There are Runs runs of Steps steps. Neither is zero.
	Runs, Steps int
	// The bytes from one leg to the next.
	DstLeg, SrcLeg int
	// The bytes that are added to Dst, Src and SrcLeg after each run.
	DstSkip, SrcSkip, SrcLegSkip int
}
