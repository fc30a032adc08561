package reduce

import (
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		scan("Cumsum", tensor.Numbers, prim.OpAdd), scan("Cumprod", tensor.Numbers, prim.OpMul),
		scan("CumulativeLogsumexp", tensor.Floats, prim.OpLogAddExp),
		op.Def{Name: "IsotonicRegression", New: op.Fixed(shapeIsotonic, runIsotonic)},
	)
}

func scan(name string, types tensor.Set, operation prim.Operation) op.Def {
	return op.Def{Name: name, Types: op.Types{"T": types}, New: func(a *op.Attrs) op.Kernel {
		exclusive, reverse := a.Bool("exclusive"), a.Bool("reverse")
		return op.Kernel{Shape: shapeScan, Run: func(c *op.Call) {
			order := prim.ScanOrder{Axis: op.Axis(c.Int(1), c.In(0).Rank()), Exclusive: exclusive, Reverse: reverse}
			prim.Scan(c.Team(), operation, c.Out(0), c.In(0), order)
		}}
	}}
}

func shapeScan(s *op.Shapes) {
	s.Same(0, 0)
	s.Ranked(1, 0)
	op.Axis(s.Int(1), len(s.Shape(0)))
}

func shapeIsotonic(s *op.Shapes) {
	s.Same(0, 0)
	s.Same(1, 0)
}

// runIsotonic replaces each row with the non-increasing sequence that is nearest to it.
func runIsotonic(c *op.Call) {
	shape := c.Shape(0)
	fitted, segments, length := c.Temp(tensor.Float64, shape...), op.Out[int32](c, 1), shape[max(len(shape)-1, 0):].Count()
	prim.Convert(c.Team(), fitted, c.In(0))
	c.Team().For(len(segments)/max(length, 1), parallel.Grain(length*4*prim.CostScalar), func(start, end int) {
		pools := buffer.NewScratch[pool](length)
		defer pools.Free()
		for row := start; row < end; row++ {
			poolViolators(tensor.Data[float64](fitted)[row*length:][:length], segments[row*length:], pools.Data[:0])
		}
	})
	c.SetOut(0, c.Converted(fitted, c.OutType(0)))
}

// pool is a run of elements that share their mean.
type pool struct {
	sum   float64
	count int
}

func (p pool) mean() float64 { return p.sum / float64(p.count) }

func poolViolators(row []float64, segments []int32, pools []pool) {
	for _, x := range row {
		next := pool{x, 1}
		for len(pools) > 0 && next.mean() > pools[len(pools)-1].mean() {
			last := pools[len(pools)-1]
			next, pools = pool{last.sum + next.sum, last.count + next.count}, pools[:len(pools)-1]
		}
		pools = append(pools, next)
	}
	at := 0
	for number, p := range pools {
		for end := at + p.count; at < end; at++ {
			row[at], segments[at] = p.mean(), int32(number)
		}
	}
}
