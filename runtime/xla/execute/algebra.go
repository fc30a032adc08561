package execute

import (
	"unsafe"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/fourier"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/program"
)

func bindFourier(s *program.Step) routine {
	if dtype := s.Operands[0].DType; dtype == tensor.Float32 || dtype == tensor.Complex64 {
		return bindFourierOf[float32, complex64](s)
	}
	return bindFourierOf[float64, complex128](s)
}

func bindFourierOf[R tensor.Float, C tensor.Complex](s *program.Step) routine {
	dst, src, kind, axes := &s.Operands[0], &s.Operands[1], s.Params[0], s.Params[1]
	return func(f *frame) {
		switch kind {
		case hlo.FourierReal:
			fourier.Real(f.team, elements[C](f, dst), elements[R](f, src), src.Dims, axes)
		case hlo.FourierInverseReal:
			fourier.InverseReal(f.team, elements[R](f, dst), elements[C](f, src), dst.Dims, axes)
		default:
			fourier.Complex(f.team, elements[C](f, dst), elements[C](f, src), src.Dims, axes, kind == hlo.FourierInverse)
		}
	}
}

func bindLapack(s *program.Step) routine {
	run := s.Plan().Bind()
	return func(f *frame) {
		memory := make([]unsafe.Pointer, len(s.Operands))
		for i := range memory {
			memory[i] = f.at(&s.Operands[i])
		}
		run(f.team, memory)
	}
}
