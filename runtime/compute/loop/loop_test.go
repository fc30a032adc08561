package loop

import (
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"pgregory.net/rapid"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
)

func normalFloats(seed uint64, count int) []float32 {
	random, values := rand.New(rand.NewPCG(seed, 0)), make([]float32, count)
	for i := range values {
		values[i] = float32(random.NormFloat64() * 2)
	}
	return values
}

// twin writes a loop, and computes each of its values as a whole tensor too.
type twin struct {
	Builder
	shape  tensor.Shape
	folded []int
	wants  []*tensor.Tensor
	// ports has the tensor of each port.
	ports []*tensor.Tensor
}

func (w *twin) release() {
	tensor.ReleaseAll(w.wants)
	tensor.ReleaseAll(w.ports)
}

func (w *twin) shapeAt(level Level) tensor.Shape {
	shape := slices.Clone(w.shape)
	for axis := range shape {
		if level == Uniform || level == PerRow && slices.Contains(w.folded, axis) {
			shape[axis] = 1
		}
	}
	return shape
}

// expect adds the tensor for the newest value.
func (w *twin) expect(v Value) *tensor.Tensor {
	w.wants = append(w.wants, status.Must(tensor.New(w.DType(v), w.shapeAt(w.nodes[v].level))))
	return w.wants[v]
}

func (w *twin) input(level Level, value *tensor.Tensor) Value {
	v, one := w.Input(tensor.Float32, level), tensor.Scalar[float32](1)
	defer one.Release()
	prim.Map(parallel.Team{}, prim.OpMul.For(tensor.Float32), w.expect(v), value, one)
	w.ports = append(w.ports, value)
	return v
}

func (w *twin) number(number float32) Value {
	v := w.Number(tensor.Float32, float64(number))
	tensor.Data[float32](w.expect(v))[0] = number
	return v
}

func (w *twin) apply(operation prim.Operation, args ...Value) Value {
	var operands []*tensor.Tensor
	for _, arg := range args {
		operands = append(operands, w.wants[arg])
	}
	v := w.Apply(operation, args...)
	prim.Map(parallel.Team{}, operation.For(tensor.Float32), w.expect(v), operands...)
	return v
}

// rowMax is a fold whose result does not depend on the order of the elements.
func (w *twin) rowMax(of Value) Value {
	v := w.Fold(prim.OpMax, tensor.Float32, of)
	maxima := tensor.Data[float32](w.expect(v))
	seen := make([]bool, len(maxima))
	rows := View{w.shape, w.shapeAt(PerRow).BroadcastStrides(make([]int, len(w.shape)))}
	for i, element := range tensor.Data[float32](w.wants[of]) {
		row := rows.DistanceTo(i)
		if !seen[row] {
			seen[row], maxima[row] = true, element
		}
		maxima[row] = max(maxima[row], element)
	}
	return v
}

// run writes the results to new ports, and returns those.
func (w *twin) run(results ...Value) []*tensor.Tensor {
	for _, v := range results {
		w.Output(v)
		w.ports = append(w.ports, status.Must(tensor.New(w.DType(v), w.wants[v].Shape())))
	}
	var shapes []tensor.Shape
	var addresses []unsafe.Pointer
	for _, port := range w.ports {
		shapes, addresses = append(shapes, port.Shape()), append(addresses, port.Pointer())
	}
	Bind(w.Code()).Broadcasting(w.shape, w.folded, slicex.Map(shapes, Whole)).Run(parallel.Team{}, addresses)
	return w.ports[len(w.ports)-len(results):]
}

func drawInputs(t *rapid.T, w *twin) {
	for seed := range rapid.IntRange(1, 5).Draw(t, "inputs") {
		level := PerElement
		if seed > 0 {
			level = rapid.SampledFrom([]Level{Uniform, PerRow, PerElement, PerElement}).Draw(t, "level")
		}
		dims := w.shapeAt(level)
		for axis := range dims {
			if rapid.IntRange(0, 2).Draw(t, "broadcast") == 0 {
				dims[axis] = 1
			}
		}
		w.input(level, tensor.Of(dims, normalFloats(uint64(seed), dims.Count())...))
	}
}

func TestLoopsGiveTheBitsOfTheirOperationsRunOneByOne(t *testing.T) {
	operations := []prim.Operation{
		prim.OpNeg, prim.OpAbs, prim.OpTanh, prim.OpRelu, prim.OpCopy, prim.OpAdd, prim.OpAdd, prim.OpSub, prim.OpMul,
		prim.OpMul, prim.OpDiv, prim.OpMax, prim.OpLeakyRelu, prim.OpClamp, prim.OpSquaredDifference,
	}
	shapes := []tensor.Shape{{}, {5}, {3, 4, 5}, {7, 300}, {90, 40}, {2, 30, 20, 24}, {3, 1, 5000}, {3, 20, 224}}
	rapid.Check(t, func(t *rapid.T) {
		w := &twin{shape: rapid.SampledFrom(shapes).Draw(t, "shape")}
		defer w.release()
		for axis := range w.shape {
			if rapid.IntRange(0, 2).Draw(t, "folded") == 0 {
				w.folded = append(w.folded, axis)
			}
		}
		drawInputs(t, w)
		floats := []Value{w.number(0.25)}
		for v := range floats[0] {
			floats = append(floats, v)
		}
		draw := func(count int) []Value {
			return rapid.SliceOfN(rapid.SampledFrom(floats), count, count).Draw(t, "values")
		}
		for range rapid.IntRange(0, 14).Draw(t, "steps") {
			switch kind, x := rapid.IntRange(0, 5).Draw(t, "kind"), draw(1)[0]; {
			case kind == 0 && w.nodes[x].level == PerElement:
				floats = append(floats, w.rowMax(x))
			case kind == 1:
				floats = append(floats, w.apply(prim.OpSelect, w.apply(prim.OpLess, draw(2)...), x, draw(1)[0]))
			default:
				operation := rapid.SampledFrom(operations).Draw(t, "operation")
				floats = append(floats, w.apply(operation, draw(operation.For(tensor.Float32).Arity)...))
			}
		}
		results := append(draw(rapid.IntRange(0, 2).Draw(t, "outputs")), floats[len(floats)-1])
		for o, output := range w.run(results...) {
			for i, want := range tensor.Data[float32](w.wants[results[o]]) {
				got := tensor.Data[float32](output)[i]
				if got != want && (got == got || want == want) {
					t.Fatalf("element %d of output %d is %v, want %v", i, o, got, want)
				}
			}
		}
	})
}

func addressOf[T any](slice []T) unsafe.Pointer { return prim.SliceSpan(slice).Data }

func TestAnInputCanBeConvertedAndStoredToThroughAReversedView(t *testing.T) {
	var b Builder
	total, step := b.Input(tensor.Float64, PerElement), b.Input(tensor.Int32, PerElement)
	b.Store(total, b.Apply(prim.OpAdd, total, b.Convert(tensor.Float64, step)))
	b.Output(b.Average(total))
	totals, means := []float64{10, 20, 30, 40, 50, 60}, make([]float64, 2)
	views := []View{{[]int{2, 3}, []int{3, 1}}, {[]int{2, 3}, []int{1, 2}}, {[]int{2}, []int{-1}}}
	addresses := []unsafe.Pointer{addressOf(totals), addressOf([]int32{1, 2, 3, 4, 5, 6}), addressOf(means[1:])}
	Bind(b.Code()).Over(2, 3, views).Run(parallel.Team{}, addresses)
	if !slices.Equal(totals, []float64{11, 23, 35, 42, 54, 66}) || !slices.Equal(means, []float64{54, 23}) {
		t.Errorf("the totals are %v and their means %v", totals, means)
	}
}

func TestSmallLoopsDoNotAllocate(t *testing.T) {
	var b Builder
	x, bias := b.Input(tensor.Float32, PerElement), b.Input(tensor.Float32, PerElement)
	b.Output(b.Apply(prim.OpAdd, b.Apply(prim.OpSub, b.Apply(prim.OpTanh, x), b.Average(x)), bias))
	views := slicex.Map([]tensor.Shape{{8, 16}, {16}, {8, 16}}, Whole)
	layout := Bind(b.Code()).Broadcasting(tensor.Shape{8, 16}, []int{1}, views)
	values := addressOf(normalFloats(1, 128))
	addresses := []unsafe.Pointer{values, addressOf(normalFloats(2, 16)), values}
	count := testing.AllocsPerRun(100, func() { layout.Run(parallel.Team{}, addresses) })
	if count > 0 {
		t.Errorf("a run makes %v allocations", count)
	}
}
