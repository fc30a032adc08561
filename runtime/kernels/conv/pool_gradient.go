package conv

import (
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "AvgPoolGrad", New: newAvgPoolGradient(2)},
		op.Def{Name: "AvgPool3DGrad", New: newAvgPoolGradient(3)},
		op.Def{Name: "MaxPoolGrad", New: newMaxPoolGradient},
		op.Def{Name: "MaxPoolGradV2", New: newMaxPoolGradient},
		op.Def{Name: "MaxPool3DGrad", New: newMaxPool3DGradient},
		op.Def{Name: "MaxPoolGradGrad", New: newSecondGradient(2)},
		op.Def{Name: "MaxPoolGradGradV2", New: newSecondGradient(2)},
		op.Def{Name: "MaxPool3DGradGrad", New: newSecondGradient(3)},
	)
}

func (p *pooling) region(c *op.Call, image tensor.Shape) region {
	window, _ := p.Geometry(&c.Shapes, image)
	return regionOf(window)
}

// accumulate is Produce for an output that starts as zeros.
func (p *pooling) accumulate(c *op.Call, add func(out *tensor.Tensor)) {
	p.Produce(c, func(out *tensor.Tensor) {
		prim.Fill(c.Team(), out, nil)
		add(out)
	})
}

func newAvgPoolGradient(spatial int) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		p := readPooling(a, spatial, false)
		shape := func(s *op.Shapes) {
			image := sizes(s, 0, p.Rank())
			_, pooled := p.Geometry(s, image)
			expect(s, 1, pooled, "output")
			s.Set(0, image...)
		}
		return op.Kernel{Shape: shape, Run: a.Typed("T", op.Runs{
			tensor.Float32: bind(p, avgPoolGradient[float32]), tensor.Float64: bind(p, avgPoolGradient[float64]),
		})}
	}
}

func avgPoolGradient[T tensor.Float](p *pooling, c *op.Call) {
	p.accumulate(c, func(out *tensor.Tensor) {
		spreadMeans(c, p.region(c, c.OutShape(0)), tensor.Data[T](out), tensor.Data[T](p.Image(c, 1)))
	})
}

// gradientShape is the rule of an op whose inputs after the first have its pooled shape.
func (p *pooling) gradientShape(s *op.Shapes) {
	image := s.Ranked(0, p.Rank())
	_, pooled := p.Geometry(s, image)
	expect(s, 1, pooled, "output")
	expect(s, 2, pooled, "output")
	s.Set(0, image...)
}

// realRuns serves every real dtype with four instantiations of a kernel.
func realRuns[A any](a *op.Attrs, attrs A, single, double, signed, unsigned func(A, *op.Call)) func(*op.Call) {
	return a.Typed("T", op.Runs{
		tensor.Float32: bind(attrs, single), tensor.Float64: bind(attrs, double),
		tensor.Int64: bind(attrs, signed), tensor.Uint64: bind(attrs, unsigned),
	})
}

func newMaxPoolGradient(a *op.Attrs) op.Kernel {
	p := readPooling(a, 2, false)
	return op.Kernel{
		Shape: p.gradientShape,
		Run: realRuns(a, p, maxPoolGradient[float32], maxPoolGradient[float64],
			maxPoolGradient[int64], maxPoolGradient[uint64]),
	}
}

func newMaxPool3DGradient(a *op.Attrs) op.Kernel {
	p := readPooling(a, 3, false)
	return op.Kernel{Shape: p.gradientShape, Run: a.Typed("T", op.Runs{tensor.Float32: bind(p, maxPool3DGradient)})}
}

// maxPool3DGradient gives the whole gradient to every input that is close to the greatest, unlike the op for two
// dimensions.
func maxPool3DGradient(p *pooling, c *op.Call) {
	r, tolerance, zero := simd.Floats[float32](), []float32{simd.NearEnough}, []float32{0}
	p.accumulate(c, func(out *tensor.Tensor) {
		input := func(i int) []float32 { return tensor.Data[float32](c.Converted(p.Image(c, i), tensor.Float32)) }
		sums, in, greatest, gradient := tensor.Data[float32](out), input(0), input(1), input(2)
		eachWindow(c, p.region(c, c.Shape(0)), func(w *window[float32]) {
			if simd.AddSpread(simd.ToAllNear, sums, in, w.part(greatest, w.out), w.part(gradient, w.out), w.ins) {
				return
			}
			for _, start := range w.ins {
				r.Sub(w.values, w.part(in, start), w.part(greatest, w.out))
				r.Abs(w.values, w.values)
				r.WhereGreater(w.values, tolerance, w.values, w.part(gradient, w.out), zero)
				r.Add(w.part(sums, start), w.part(sums, start), w.values)
			}
		})
	})
}

func newSecondGradient(spatial int) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		p := readPooling(a, spatial, false)
		shape := func(s *op.Shapes) {
			image := s.Ranked(0, p.Rank())
			_, pooled := p.Geometry(s, image)
			expect(s, 1, pooled, "output")
			expect(s, 2, image, "input")
			s.Set(0, pooled...)
		}
		return op.Kernel{
			Shape: shape,
			Run: realRuns(a, p, secondGradient[float32], secondGradient[float64],
				secondGradient[int64], secondGradient[uint64]),
		}
	}
}

// secondGradient picks the gradient at the first input of each window that equals the forward op's output.
func secondGradient[T tensor.Real](p *pooling, c *op.Call) {
	p.accumulate(c, func(out *tensor.Tensor) {
		picked, in := tensor.Data[T](out), tensor.Data[T](p.Image(c, 0))
		greatest, gradient := tensor.Data[T](p.Image(c, 1)), tensor.Data[T](p.Image(c, 2))
		eachWindow(c, p.region(c, c.Shape(0)), func(w *window[T]) {
			for i, wanted := range w.part(greatest, w.out) {
				for _, start := range w.ins {
					if in[start+i] == wanted {
						picked[w.out+i] = gradient[start+i]
						break
					}
				}
			}
		})
	})
}
