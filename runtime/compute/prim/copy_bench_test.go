package prim

import (
	"fmt"
	"testing"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
)

func BenchmarkTranspose(b *testing.B) {
	for _, c := range []struct{ shape, order []int }{
		{[]int{1024, 1024}, []int{1, 0}},
		{[]int{1000, 1000}, []int{1, 0}},
		{[]int{12, 128, 64}, []int{0, 2, 1}},
		{[]int{128, 12, 64}, []int{1, 0, 2}},
		{[]int{224, 224, 3}, []int{2, 0, 1}},
	} {
		src, dst := patterned(tensor.Float32, 0, c.shape...), patterned(tensor.Float32, 1, c.shape...)
		b.Run(fmt.Sprint(c.shape, c.order), func(b *testing.B) {
			b.SetBytes(int64(len(src.Bytes())))
			for b.Loop() {
				Transpose(parallel.Team{}, dst, src, c.order)
			}
		})
	}
}

func BenchmarkCombineRows(b *testing.B) {
	const rows, count = 1000, 20000
	to := make([]int, count)
	for i := range to {
		to[i] = i * rows / count
	}
	for _, width := range []int{1, 16, 64} {
		src, dst := tensor.Vector(make([]float32, count*width)...), tensor.Vector(make([]float32, rows*width)...)
		b.Run(fmt.Sprint(width), func(b *testing.B) {
			b.SetBytes(int64(len(src.Bytes())))
			for b.Loop() {
				CombineRows(parallel.Team{Limit: 1}, dst, src, width, to, nil, CombineAdd)
			}
		})
	}
}
