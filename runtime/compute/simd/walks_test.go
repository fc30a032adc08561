package simd

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/tensor"
)

func (f *fenced) walks(size int) {
	w, runs, steps := ActiveWalks(), 1+size%5, 1+size%3
	points := func(count int) []float64 { return operand[float64](f, 2*w.Lanes*count) }
	for _, radix := range Radixes {
		f.try(w.butterflies[radix], size, func() {
			w.Butterflies(radix, points(radix*runs*steps), points(radix*runs*steps), operand[complex128](f, runs*(radix-1)),
				steps)
		})
	}
	walksThatMove[float32](f, size)
	walksThatMove[float64](f, size)
	f.try(w.turn, size, func() { w.Turn(points(size), operand[complex128](f, size)) })
	f.try(w.untangle, size, func() { w.Untangle(points(size), points(size), operand[complex128](f, size)) })
	f.try(w.horner, size, func() {
		w.Horner(points(size), points(size), (*[HornerSteps]float64)(operand[float64](f, HornerSteps)))
	})
	f.try(w.rotate, size, func() {
		width := steps * w.Lanes
		w.Rotate(operand[float64](f, (runs+1)*width), 0, width, width, operand[Rotation](f, runs))
		w.Rotate(operand[float64](f, (runs+1)*width), runs*width, -width, width, operand[Rotation](f, runs))
	})
}

// walksThatMove also checks where each element goes.
func walksThatMove[T tensor.Float](f *fenced, size int) {
	w := ActiveWalks()
	counting := func(count int) []T {
		values := operand[T](f, count)
		for i := range values {
			values[i] = T(i)
		}
		return values
	}
	rows, cols := w.Lanes+size%11, w.Lanes+size%7
	f.try(w.transpose, size, func() {
		src, wide, back := counting(rows*cols), operand[float64](f, rows*cols), operand[T](f, rows*cols)
		TransposeFloats(wide, cols, src, rows, rows, cols)
		TransposeFloats(back, rows, wide, cols, cols, rows)
		for i, value := range wide {
			if value != float64(i%cols*rows+i/cols) || back[i] != src[i] {
				f.t.Fatalf("element %d of a transpose of %d by %d is wrong at level %v", i, rows, cols, active)
			}
		}
	})
	f.try(w.unzip, size, func() {
		stride := 2 * w.Lanes
		src, points, back := counting(size*stride), operand[float64](f, size*stride), operand[T](f, size*stride)
		Unzip(w, points, src, stride, w.Lanes)
		Zip(w, back, stride, points, w.Lanes)
		for i, value := range points {
			if value != float64(i/stride*stride+i%w.Lanes*2+i/w.Lanes%2) || back[i] != src[i] {
				f.t.Fatalf("element %d of %d points is wrong at level %v", i, size, active)
			}
		}
	})
}

func TestWalksMatchTheirTwinsInEachLane(t *testing.T) {
	const runs, steps = 3, 2
	random := rand.New(rand.NewPCG(3, 3))
	numbers := func(count int) []float64 {
		return randomOperand(random, reflect.TypeFor[[]float64](), count, false).Interface().([]float64)
	}
	factors := slicex.As[complex128](numbers(2 * runs * maxRadix))
	calls := []func(w *Walks, dst, src []float64){
		func(w *Walks, dst, _ []float64) { w.Turn(dst, factors) },
		func(w *Walks, dst, src []float64) { w.Untangle(dst, src, factors) },
		func(w *Walks, dst, _ []float64) {
			w.Rotate(dst, 0, 3*w.Lanes, 2*w.Lanes, slicex.As[Rotation](factors[:runs]))
			w.Rotate(dst, 20*w.Lanes, -5*w.Lanes, 3*w.Lanes, slicex.As[Rotation](factors[:runs]))
		},
	}
	for _, radix := range Radixes {
		calls = append(calls, func(w *Walks, dst, src []float64) {
			w.Butterflies(radix, dst, src, factors[:runs*(radix-1)], steps)
		})
	}
	ForEachLevel(func(level Level) {
		w := ActiveWalks()
		laneOf := func(values []float64, lane int) (picked []float64) {
			for i := lane; i < len(values); i += w.Lanes {
				picked = append(picked, values[i])
			}
			return picked
		}
		for i, call := range calls {
			before, src := numbers(2*w.Lanes*runs*steps*maxRadix), numbers(2*w.Lanes*runs*steps*maxRadix)
			got := slices.Clone(before)
			call(w, got, src)
			for lane := range w.Lanes {
				want := laneOf(before, lane)
				call(SingleWalks(), want, laneOf(src, lane))
				if !slices.EqualFunc(laneOf(got, lane), want, func(a, b float64) bool { return math.Abs(a-b) < 1e-10 }) {
					t.Errorf("call %d at level %v is wrong in lane %d", i, level, lane)
				}
			}
		}
	})
}
