package execute

import (
	"slices"
	"unsafe"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/xla/program"
)

func bytesAt(data unsafe.Pointer, count int) []byte { return unsafe.Slice((*byte)(data), count) }

func moveBytes(dst, src unsafe.Pointer, count int) {
	switch count {
	case 4:
		*(*[4]byte)(dst) = *(*[4]byte)(src)
	case 8:
		*(*[8]byte)(dst) = *(*[8]byte)(src)
	default:
		copy(bytesAt(dst, count), bytesAt(src, count))
	}
}

// mover copies between two views of the same dimensions, wherever they start.
type mover struct {
	bytes int
	plan  *prim.PlannedCopy // Nil for a short run of bytes.
}

func moverOf(dst, src program.View) mover {
	const shortRun = 64 << 10
	if dst.IsDense() && src.IsDense() && dst.Bytes() <= shortRun {
		return mover{bytes: dst.Bytes()}
	}
	return mover{dst.Bytes(), prim.PlanCopy(dst.DType, dst.Dims, dst.Strides, src.Strides)}
}

func (m mover) move(team parallel.Team, dst, src unsafe.Pointer) {
	if m.plan == nil {
		moveBytes(dst, src, m.bytes)
	} else {
		m.plan.Run(team, dst, src)
	}
}

func bindCopy(s *program.Step) routine {
	dst, src := &s.Operands[0], &s.Operands[1]
	m := moverOf(dst.View, src.View)
	return func(f *frame) { m.move(f.team, f.at(dst), f.at(src)) }
}

func bindIota(s *program.Step) routine {
	return func(f *frame) {
		indexes := elements[int64](f, &s.Operands[0])
		for i := range indexes {
			indexes[i] = int64(i)
		}
	}
}

func bindGather(s *program.Step) routine {
	dst, window, distances := &s.Operands[0], &s.Operands[1], &s.Operands[2]
	m := moverOf(program.DenseView(window.DType, window.Dims...), window.View)
	size, count := window.DType.Size(), distances.Count()
	grain := parallel.Grain(prim.CostScalar*4 + m.bytes/4)
	gather := func(f *frame, team parallel.Team, start, end int) {
		to, from := f.at(dst), f.at(window)
		for i, distance := range unsafe.Slice((*int64)(f.at(distances)), end)[start:] {
			m.move(team, unsafe.Add(to, (start+i)*m.bytes), unsafe.Add(from, int(distance)*size))
		}
	}
	if count < 2*grain {
		return func(f *frame) { gather(f, f.team, 0, count) }
	}
	return func(f *frame) {
		f.team.For(count, grain, func(start, end int) { gather(f, f.team.Serial(), start, end) })
	}
}

// bindScatter applies the updates in order, so the result does not depend on the threads.
func bindScatter(s *program.Step) routine {
	window, distances, updates := &s.Operands[0], &s.Operands[1], &s.Operands[2]
	m := moverOf(window.View, program.DenseView(window.DType, window.Dims...))
	size, runs := window.DType.Size(), window.Merged()
	operation, count := program.OperationOf(s.Params[0]), window.Count()
	loop := operation.For(window.DType)
	run, stride := runs.Innermost()
	if stride != 1 {
		run = 1
	}
	return func(f *frame) {
		for i, distance := range elements[int64](f, distances) {
			status.Check(f.team.Cancel.Err())
			if distance < 0 {
				continue
			}
			to, from := unsafe.Add(f.at(window), int(distance)*size), unsafe.Add(f.at(updates), i*m.bytes)
			if operation == prim.OpCopy {
				m.move(f.team, to, from)
				continue
			}
			for at := 0; at < count; at += run {
				dst := prim.Span{Data: unsafe.Add(to, runs.DistanceTo(at)*size), Count: run}
				loop.Run(dst, prim.Operands{dst, {Data: unsafe.Add(from, at*size), Count: run}})
			}
		}
	}
}

// tensor returns a dense operand, with the given dimensions, as a tensor that the caller releases.
func (f *frame) tensor(o *program.Operand, dims tensor.Shape) *tensor.Tensor {
	return status.Must(tensor.Wrap(o.DType, dims, f.at(o), o.Bytes(), nil))
}

func bindRank(s *program.Step) routine {
	dst, keys := &s.Operands[0], &s.Operands[1]
	ranking := prim.Ranking{Take: s.Params[0], Descending: s.Params[1] != 0}
	dims := tensor.Shape{dst.Count() / ranking.Take, ranking.Take}
	return func(f *frame) {
		sorted := status.Must(tensor.New(keys.DType, dims))
		places, src := f.tensor(dst, dims), f.tensor(keys, keys.Dims)
		defer tensor.ReleaseAll([]*tensor.Tensor{sorted, places, src})
		prim.Rank(f.team, sorted, places, src, ranking)
	}
}

func (b *binder) bindSort(s *program.Step) routine {
	compare := b.bind(s.Blocks[0])
	return func(f *frame) {
		order := elements[int64](f, &s.Operands[0])
		for i := range order {
			order[i] = int64(i)
		}
		left, right, verdict := (*int64)(f.at(&s.Operands[1])), (*int64)(f.at(&s.Operands[2])), (*byte)(f.at(&s.Operands[3]))
		for row := range slices.Chunk(order, s.Params[0]) {
			// A stable sort asks only whether one element goes before another.
			slices.SortStableFunc(row, func(a, b int64) int {
				status.Check(f.team.Cancel.Err())
				*left, *right = a, b
				compare(f)
				return -int(*verdict)
			})
		}
	}
}
