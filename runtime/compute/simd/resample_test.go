package simd

import (
	"slices"
	"testing"
)

// The values are small multiples of a quarter, so every order of rounding gives the same sums.
func TestResamplingRows(t *testing.T) {
	const guard = -77
	places := []Between{{0, 2, 0.25}, {1, 1, 0.5}, {2, 0, 0}}
	taps, bounds := []Tap{{1, 9}, {0, 0.75}, {2, 0.25}, {1, 1}, {2, 2}, {2, -1}}, []int{1, 3, 4, 6, 6}
	ForEachLevel(func(level Level) {
		for width := range 50 {
			src := make([]float32, 3*width)
			for i := range src {
				src[i] = float32(i * i % 31)
			}
			want := slices.Repeat([]float32{guard}, 4*width+2)
			got := slices.Clone(want)
			for j := range width {
				want[1+j], want[1+width+j], want[1+2*width+j] = 0.75*src[j]+0.25*src[2*width+j], src[width+j], src[2*width+j]
			}
			LerpRows(got[1:], src, width, places)
			if !slices.Equal(got, want) {
				t.Fatalf("%v: LerpRows of width %d gives %v, want %v", level, width, got, want)
			}
			clear(got[1 : 1+width])
			clear(want[1+3*width:][:width])
			MixRows(got[1:], src, width, taps, bounds)
			if !slices.Equal(got, want) {
				t.Fatalf("%v: MixRows of width %d gives %v, want %v", level, width, got, want)
			}
			for j := range width {
				want[1+j], want[1+3*width+j] = want[1+j]+src[j]+src[2*width+j], src[width+j]
			}
			AddMovedRows(got[1:], src, width, []Move{{From: 2, To: 0}, {From: 1, To: 3}, {From: 0, To: 0}})
			if !slices.Equal(got, want) {
				t.Fatalf("%v: AddMovedRows of width %d gives %v, want %v", level, width, got, want)
			}
		}
	})
}
