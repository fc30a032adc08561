package stablehlo

import (
	"libtfgo/proto/xlapb"
	"libtfgo/runtime/xla/hlo"
)

// A product is computed in the precision of its result, whatever lesser one it allows.

func dot(s *site) []value {
	return s.add(&hlo.Message{Opcode: "dot", DotDimensionNumbers: &xlapb.DotDimensionNumbers{
		LhsContractingDimensions: []int64{int64(s.x[0].Shape.Rank() - 1)}, RhsContractingDimensions: []int64{0},
	}})
}

func generalDot(s *site) []value {
	return s.add(&hlo.Message{Opcode: "dot", DotDimensionNumbers: &xlapb.DotDimensionNumbers{
		LhsBatchDimensions:       s.get("lhs_batching_dimensions").int64s(),
		RhsBatchDimensions:       s.get("rhs_batching_dimensions").int64s(),
		LhsContractingDimensions: s.get("lhs_contracting_dimensions").int64s(),
		RhsContractingDimensions: s.get("rhs_contracting_dimensions").int64s(),
	}})
}

func convolution(s *site) []value {
	message := &hlo.Message{
		FeatureGroupCount: s.get("feature_group_count").integer(), BatchGroupCount: s.get("batch_group_count").integer(),
		ConvolutionDimensionNumbers: &xlapb.ConvolutionDimensionNumbers{
			InputBatchDimension:          s.get("input_batch_dimension").integer(),
			InputFeatureDimension:        s.get("input_feature_dimension").integer(),
			InputSpatialDimensions:       s.get("input_spatial_dimensions").int64s(),
			KernelInputFeatureDimension:  s.get("kernel_input_feature_dimension").integer(),
			KernelOutputFeatureDimension: s.get("kernel_output_feature_dimension").integer(),
			KernelSpatialDimensions:      s.get("kernel_spatial_dimensions").int64s(),
			OutputBatchDimension:         s.get("output_batch_dimension").integer(),
			OutputFeatureDimension:       s.get("output_feature_dimension").integer(),
			OutputSpatialDimensions:      s.get("output_spatial_dimensions").int64s(),
		},
	}
	window := hlo.WindowSpec{
		Strides: s.get("window_strides").ints(), BaseDilations: s.get("lhs_dilation").ints(),
		WindowDilations: s.get("rhs_dilation").ints(), Reversed: s.get("window_reversal").ints(),
	}
	if len(s.x) > 2 {
		window.Padding = s.known(2)
	} else {
		window.Padding = s.get("padding").ints()
	}
	return one(s.Convolve(message, window, s.resultType(0).DType, s.x[0], s.x[1]))
}

func mapOver(s *site) []value { return s.add(s.message(), s.region(0)) }

// reduceWith converts the arrays and their initial values to the types of the computation, which may be wider.
func (s *site) reduceWith(message *hlo.Message, c *hlo.Computation) []value {
	for i := 0; i < len(s.x) && len(s.x) == len(c.Parameters); i++ {
		s.x[i] = s.Convert(s.x[i], c.Parameters[i].Shape.DType)
	}
	return s.add(message, c)
}

func reduce(s *site) []value {
	return s.reduceWith(&hlo.Message{Opcode: "reduce", Dimensions: s.get("dimensions").int64s()}, s.region(0))
}

// window returns the attributes that all ops with a window have.
func (s *site) window() hlo.WindowSpec {
	return hlo.WindowSpec{
		Sizes: s.get("window_dimensions").ints(), Strides: s.get("window_strides").ints(), Padding: s.get("padding").ints(),
	}
}

func reduceWindow(s *site) []value {
	window := s.window()
	window.BaseDilations, window.WindowDilations = s.get("base_dilations").ints(), s.get("window_dilations").ints()
	return s.reduceWith(&hlo.Message{Opcode: "reduce-window", Window: window.Proto()}, s.region(0))
}

func selectAndScatter(s *site) []value {
	return s.add(&hlo.Message{Opcode: "select-and-scatter", Window: s.window().Proto()}, s.region(0), s.region(1))
}

func sort(s *site) []value {
	axis := s.get("dimension").integer()
	if axis < 0 {
		axis += int64(s.x[0].Shape.Rank())
	}
	return s.add(&hlo.Message{Opcode: "sort", Dimensions: []int64{axis}}, s.region(0))
}

func batchNorm(s *site) []value {
	message := s.message()
	message.Epsilon, message.FeatureIndex = s.get("epsilon").float(), s.get("feature_index").integer()
	return s.add(message)
}

// randomBits takes the sizes of its result from its second operand, if it has one.
func randomBits(s *site) []value {
	algorithm := s.get("rng_algorithm").number(algorithmAttribute, hlo.RandomPhilox+1)
	bits := hlo.Array(s.resultType(1).DType, s.resultType(1).Shape.Dims...)
	if len(s.x) > 1 {
		bits = hlo.Array(bits.DType, s.known(1)...)
	}
	message, state := &hlo.Message{Opcode: "rng-bit-generator", RngAlgorithm: int32(algorithm)}, s.operand(0)
	return s.Elements(s.Add(message, hlo.Tuple(state.Shape, bits), one(state)))
}

func fourier(s *site) []value {
	transform := s.get("fft_type").number(fourierAttribute, hlo.FourierInverseReal+1)
	return s.add(&hlo.Message{Opcode: "fft", FftType: int32(transform), FftLength: s.get("fft_length").int64s()})
}

func cholesky(s *site) []value {
	options := &xlapb.CholeskyOptions{Lower: s.get("lower").integer() != 0}
	return s.add(&hlo.Message{Opcode: "cholesky", CholeskyOptions: options})
}

func triangularSolve(s *site) []value {
	return s.add(&hlo.Message{Opcode: "triangular-solve", TriangularSolveOptions: &xlapb.TriangularSolveOptions{
		LeftSide: s.get("left_side").integer() != 0, Lower: s.get("lower").integer() != 0,
		UnitDiagonal: s.get("unit_diagonal").integer() != 0,
		TransposeA:   int32(s.get("transpose_a").number(transposeAttribute, hlo.Adjoint+1)),
	}})
}
