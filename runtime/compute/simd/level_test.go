package simd

import (
	"slices"
	"testing"

	"golang.org/x/sys/cpu"
)

// A virtual machine may hide any one feature.
func TestALevelNeedsEveryFeatureThatItsRoutinesUse(t *testing.T) {
	x, actual := &cpu.X86, cpu.X86
	defer func() { cpu.X86 = actual }()
	neededBy := map[*bool]Level{
		&x.HasAVX2: AVX2, &x.HasFMA: AVX2, &x.HasBMI2: AVX2, &x.HasF16C: AVX2,
		&x.HasAVX512F: AVX512, &x.HasAVX512DQ: AVX512, &x.HasAVX512BW: AVX512, &x.HasAVX512VL: AVX512,
	}
	for feature := range neededBy {
		*feature = true
	}
	if best := slices.Max(Supported()); best != AVX512 {
		t.Fatalf("with every feature, the best level is %v", best)
	}
	for feature, level := range neededBy {
		*feature = false
		if best := slices.Max(Supported()); best >= level {
			t.Errorf("%v is used without a feature that %v needs: %+v", best, level, cpu.X86)
		}
		*feature = true
	}
}
