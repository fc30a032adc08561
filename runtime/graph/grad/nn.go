package grad

import "libtfgo/runtime/base/tensor"

// Biases and normalisations.
func init() {
	define("BiasAdd BiasAddV1", unchanged, func(s *step) value { return s.sibling("BiasAddGrad", s.dy) })
	define("BiasAddGrad", func(s *step) value { return s.sibling("BiasAdd", s.op("ZerosLike", s.x), s.dy) })
	define("LRN", func(s *step) value { return s.sibling("LRNGrad", s.dy, s.x, s.y) })
	for _, version := range []string{"", "V2", "V3"} {
		defineAll("FusedBatchNorm"+version, func(s *step) []value { return batchNorm(s, "FusedBatchNormGrad"+version) })
	}
}

// batchNorm treats the running mean and variance, both given and returned, as constants.
func batchNorm(s *step, gradientOp string) []value {
	if s.dy == none {
		return nil
	}
	args := []any{s.dy, s.x, s.in[1], s.in[3], s.in[4]}
	if s.flag("is_training") {
		args[3], args[4] = s.out[3], s.out[4]
	}
	for _, reserve := range s.out[5:] {
		args = append(args, reserve)
	}
	return s.siblings(gradientOp, args...)[:3]
}

// Softmax and losses.
func init() {
	define("Softmax", func(s *step) value { return s.throughSoftmax(s.y, s.dy) })
	define("LogSoftmax", func(s *step) value { return s.minus(s.dy, s.times(s.sumLast(s.dy), s.op("Exp", s.y))) })
	defineAll("SparseSoftmaxCrossEntropyWithLogits", func(s *step) []value {
		return []value{crossEntropyByLogits(s, s.x)}
	})
	defineAll("SoftmaxCrossEntropyWithLogits", func(s *step) []value {
		logits := s.op("BroadcastTo", s.x, s.shape(s.out[1]))
		gradients := []value{s.unbroadcast(crossEntropyByLogits(s, logits), s.x), none}
		if s.wants(1) {
			byLoss := none
			if s.dy != none {
				byLoss = s.times(s.op("ExpandDims", s.dy, -1), s.op("LogSoftmax", logits))
			}
			gradients[1] = s.unbroadcast(s.neg(s.sum(byLoss, s.dys[1])), s.in[1])
		}
		return gradients
	})
	define("CTCLoss", func(s *step) value { return s.times(s.op("ExpandDims", s.dy, -1), s.out[1]) })
}

func (b *builder) throughSoftmax(probabilities, dy value) value {
	return b.times(b.minus(dy, b.sumLast(b.times(dy, probabilities))), probabilities)
}

// crossEntropyByLogits uses the op's second output, which is the softmax minus the labels. That output has a gradient
// of its own when a second derivative is taken.
func crossEntropyByLogits(s *step, logits value) value {
	byLoss, bySlope := none, none
	if s.dy != none {
		byLoss = s.times(s.op("ExpandDims", s.dy, -1), s.out[1])
	}
	if s.dys[1] != none {
		bySlope = s.throughSoftmax(s.op("Softmax", logits), s.dys[1])
	}
	return s.sum(byLoss, bySlope)
}

// A convolution and its two gradients are linear in each input, and each is differentiated by the other two.
func init() {
	for forward, version := range map[string]string{"Conv2D": "", "Conv3D": "V2", "DepthwiseConv2dNative": ""} {
		byInput, byFilter := forward+"BackpropInput"+version, forward+"BackpropFilter"+version
		define(forward,
			func(s *step) value { return s.sibling(byInput, s.shape(s.x), s.in[1], s.dy) },
			func(s *step) value { return s.sibling(byFilter, s.x, s.shape(s.in[1]), s.dy) })
		define(byInput, nil,
			func(s *step) value { return s.sibling(byFilter, s.dy, s.shape(s.in[1]), s.in[2]) },
			func(s *step) value { return s.sibling(forward, s.dy, s.in[1]) })
		define(byFilter,
			func(s *step) value { return s.sibling(byInput, s.shape(s.x), s.dy, s.in[2]) }, nil,
			func(s *step) value { return s.sibling(forward, s.x, s.dy) })
	}
	define("Dilation2D",
		func(s *step) value { return s.sibling("Dilation2DBackpropInput", s.x, s.in[1], s.dy) },
		func(s *step) value { return s.sibling("Dilation2DBackpropFilter", s.x, s.in[1], s.dy) })
}

// Pooling.
func init() {
	for _, name := range []string{"AvgPool", "AvgPool3D"} {
		define(name, func(s *step) value { return s.sibling(name+"Grad", s.shape(s.x), s.dy) })
		define(name+"Grad", nil, func(s *step) value { return s.sibling(name, s.dy) })
	}
	define("MaxPool MaxPool3D", func(s *step) value { return s.sibling(s.node.Op()+"Grad", s.x, s.y, s.dy) })
	define("MaxPoolV2", func(s *step) value { return s.sibling("MaxPoolGradV2", s.x, s.y, s.dy, s.in[1], s.in[2]) })
	define("MaxPoolWithArgmax", func(s *step) value { return s.sibling("MaxPoolGradWithArgmax", s.x, s.dy, s.out[1]) })
	define("FractionalAvgPool", func(s *step) value {
		return s.sibling("FractionalAvgPoolGrad", s.cast(s.shape(s.x), tensor.Int64), s.dy, s.out[1], s.out[2])
	})
	define("FractionalMaxPool", func(s *step) value {
		return s.sibling("FractionalMaxPoolGrad", s.x, s.y, s.dy, s.out[1], s.out[2])
	})
}

// Resampling of images.
func init() {
	define("ResizeBilinear ResizeBicubic", func(s *step) value {
		if !typeOf(s.x).Is(tensor.Floats) {
			return none
		}
		return s.sibling(s.node.Op()+"Grad", s.dy, s.x)
	})
	define("ResizeNearestNeighbor", func(s *step) value {
		return s.sibling("ResizeNearestNeighborGrad", s.dy, s.span(s.shape(s.x), 1, 3))
	})
	define("ScaleAndTranslate", func(s *step) value {
		return s.cast(s.sibling("ScaleAndTranslateGrad", s.dy, s.cast(s.x, tensor.Float32), s.in[2], s.in[3]), typeOf(s.x))
	})
	define("CropAndResize",
		func(s *step) value {
			return s.sibling("CropAndResizeGradImage", s.dy, s.in[1], s.in[2], s.shape(s.x), attrs{"T": typeOf(s.x)})
		},
		func(s *step) value {
			if string(s.node.Attrs["method"].GetS()) == "nearest" {
				return s.op("ZerosLike", s.in[1])
			}
			return s.op("CropAndResizeGradBoxes", s.dy, s.x, s.in[1], s.in[2])
		})
}
