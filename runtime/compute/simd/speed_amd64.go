package simd

import "golang.org/x/sys/cpu"

// bfloatSpeed allows for Intel's CPUs with AMX, whose vectors multiply bfloat16 no faster than float32.
func bfloatSpeed() float64 {
	if cpu.X86.HasAMXTile {
		return 1
	}
	return 2
}

// isEarlyZen is set on AMD's Zen 1 and 2, which have one multiplier for integers beside two for floats.
var isEarlyZen = cpuSignature()&familyBits == family23

const familyBits, family23 = 0x0ff00f00, 0x00800f00

func onEarlyZen(speed, elsewhere float64) float64 {
	if isEarlyZen {
		return speed
	}
	return elsewhere
}

func cpuSignature() uint32
