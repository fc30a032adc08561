package simd

import "golang.org/x/sys/cpu"

// bfloatSpeed allows for Intel's CPUs with AMX, whose vectors multiply bfloat16 no faster than float32.
func bfloatSpeed() float64 {
	if cpu.X86.HasAMXTile {
		return 1
	}
	return 2
}
