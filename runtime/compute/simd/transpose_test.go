package simd

import (
	"slices"
	"testing"
)

func TestTranspose32MatchesAPlainLoop(t *testing.T) {
	const guard, gap = 0xdeadbeef, 3
	sizes := []int{1, 7, 8, 9, 15, 16, 17, 32, 45}
	ForEachLevel(func(level Level) {
		for _, rows := range sizes {
			for _, cols := range sizes {
				dstStride, srcStride := cols+gap, rows+gap
				src, got := make([]uint32, cols*srcStride), slices.Repeat([]uint32{guard}, gap+rows*dstStride)
				want := slices.Clone(got)
				for i := range src {
					src[i] = uint32(i)
					if i%srcStride < rows {
						want[gap+i%srcStride*dstStride+i/srcStride] = src[i]
					}
				}
				Transpose32(got[gap:], dstStride, src, srcStride, rows, cols)
				if !slices.Equal(got, want) {
					t.Errorf("%v: %d by %d went wrong", level, rows, cols)
				}
			}
		}
	})
}

func TestReverse32MatchesAPlainLoop(t *testing.T) {
	const guard = 0xdeadbeef
	ForEachLevel(func(level Level) {
		for count := range 35 {
			src, got := make([]uint32, count), slices.Repeat([]uint32{guard}, count+2)
			want := slices.Clone(got)
			for i := range src {
				src[i], want[count-i] = uint32(i), uint32(i)
			}
			Reverse32(got[1:count+1], src)
			if !slices.Equal(got, want) {
				t.Errorf("%v: got %v, want %v", level, got, want)
			}
		}
	})
}
