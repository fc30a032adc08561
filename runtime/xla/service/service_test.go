package service_test

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"unsafe"

	"pgregory.net/rapid"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/service"
	"libtfgo/runtime/xla/service/servicetest"
)

func TestEveryLayoutPutsEachElementAtItsStrides(t *testing.T) {
	d := status.Must(servicetest.New(1, 0).Device(0))
	rapid.Check(t, func(t *rapid.T) {
		dtypes := []tensor.DType{tensor.Uint8, tensor.BFloat16, tensor.Float32, tensor.Int64, tensor.Complex128}
		dtype := rapid.SampledFrom(dtypes).Draw(t, "dtype")
		dims := rapid.SliceOfN(rapid.IntRange(0, 5), 0, 4).Draw(t, "dims")
		shape := status.Must(service.ArrayShape(dtype, dims, rapid.Permutation(hlo.RowMajor(len(dims))).Draw(t, "layout")))
		value := status.Must(tensor.New(dtype, dims))
		defer value.Release()
		status.Must(rand.NewChaCha8([32]byte{}).Read(value.Bytes()))
		b := status.Must(d.Upload(value, shape))
		defer b.Close()
		memory := unsafe.Slice((*byte)(status.Must(b.Data())), shape.Bytes())
		size, point := dtype.Size(), make([]int, len(dims))
		for element := range value.Count() {
			shape.Dims.Unravel(point, element)
			at := 0
			for axis, stride := range shape.Strides() {
				at += point[axis] * stride
			}
			if !bytes.Equal(memory[at*size:][:size], value.Bytes()[element*size:][:size]) {
				t.Fatalf("element %v of %v is not at %d", point, shape, at)
			}
		}
		back := status.Must(b.Copy())
		defer back.Release()
		if !bytes.Equal(back.Bytes(), value.Bytes()) {
			t.Fatalf("%v came back changed", shape)
		}
	})
}

// Each limit stops the run at another allocation, until one is enough.
func TestARunWithoutMemoryChangesNothing(t *testing.T) {
	value := optest.Iota(8, 8)
	shape := hlo.Array(tensor.Float32, 8, 8)
	for limit := shape.Bytes(); ; limit += buffer.Alignment {
		s := servicetest.New(1, limit)
		d, negate := status.Must(s.Device(0)), servicetest.Compile(s, "negate", servicetest.InLayout(shape, 0, 1), shape)
		x := status.Must(d.Upload(value, shape))
		result, err := negate.Run(0, []service.Argument{{Buffer: x, Donate: true}})
		if err == nil {
			if stats := d.Stats(); stats.Live != shape.Bytes() || stats.PeakLive+stats.Program > limit {
				t.Errorf("with a limit of %d, the accounts are %+v", limit, stats)
			}
			result.Close()
			return
		}
		if stats := d.Stats(); status.CodeOf(err) != status.ResourceExhausted ||
			stats.Live != shape.Bytes() || stats.Program != 0 {
			t.Fatalf("with a limit of %d, the error is %v and the accounts are %+v", limit, err, stats)
		}
		optest.Equal(t, status.Must(x.Copy()), value, 0)
	}
}

func TestOnlyTheLastReferenceIsWrittenOver(t *testing.T) {
	s, shape := servicetest.New(1, 0), hlo.Array(tensor.Float32, 3)
	d, negate := status.Must(s.Device(0)), servicetest.Compile(s, "negate", shape, shape)
	// viaTensor returns a buffer that shares the memory of b through a tensor with that many references.
	viaTensor := func(references int, expiring bool) func(*service.Buffer) *service.Buffer {
		return func(b *service.Buffer) *service.Buffer {
			defer b.Close()
			lent := status.Must(b.Tensor())
			for range references - 1 {
				lent.Retain()
			}
			if references == 0 {
				defer lent.Release()
			}
			return status.Must(d.Assemble(shape, []service.Source{{Tensor: lent, Expiring: expiring}}))
		}
	}
	for name, c := range map[string]struct {
		donor  func(*service.Buffer) *service.Buffer
		reused bool
	}{
		"the only buffer":           {func(b *service.Buffer) *service.Buffer { return b }, true},
		"a second buffer":           {func(b *service.Buffer) *service.Buffer { return status.Must(b.Sub()) }, false},
		"a tensor that has gone":    {viaTensor(0, false), true},
		"a tensor that stays":       {viaTensor(1, false), false},
		"an expiring tensor":        {viaTensor(1, true), true},
		"a shared, expiring tensor": {viaTensor(2, true), false},
	} {
		b := status.Must(d.Upload(optest.Floats(1, 2, 3), shape))
		address := status.Must(b.Data())
		result := status.Must(negate.Run(0, []service.Argument{{Buffer: c.donor(b), Donate: true}}))
		if reused := status.Must(result.Data()) == address; reused != c.reused {
			t.Errorf("%s: reused is %v", name, reused)
		}
		optest.Equal(t, status.Must(result.Copy()), optest.Floats(-1, -2, -3), 0)
	}
}

func TestAFlushedProgramGoesWhenItsRunEnds(t *testing.T) {
	s, shape := servicetest.New(1, 0), hlo.Array(tensor.Float32, 1)
	d, negate := status.Must(s.Device(0)), servicetest.Compile(s, "negate", shape, shape)
	argument := status.Must(d.Upload(optest.Floats(4), shape))
	launch := status.Must(negate.Prepare(d, []service.Argument{{Buffer: argument}}, nil))
	d.FlushPrograms()
	if d.Stats().Program == 0 {
		t.Error("the program went during its run")
	}
	result := status.Must(launch.Finish(service.Execute(launch)))
	optest.Equal(t, status.Must(result.Copy()), optest.Floats(-4), 0)
	if d.Stats().Program != 0 {
		t.Errorf("%d bytes of program are left", d.Stats().Program)
	}
}

func BenchmarkTinyRun(b *testing.B) {
	s, shape := servicetest.New(1, 0), hlo.Array(tensor.Float32, 1)
	d, add := status.Must(s.Device(0)), servicetest.Compile(s, "add", shape, shape, shape)
	x := service.Argument{Buffer: status.Must(d.Upload(optest.Floats(4), shape))}
	b.ReportAllocs()
	for b.Loop() {
		status.Must(add.Run(0, []service.Argument{x, x})).Close()
	}
}
