package conv

import (
	"slices"

	"libtfgo/internal/limits"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/kernels/internal/windows"
	"libtfgo/runtime/op"
)

func init() {
	for name, spatial := range map[string]int{"Conv2D": 2, "Conv3D": 3, "DepthwiseConv2dNative": 2} {
		depthwise := name == "DepthwiseConv2dNative"
		register := func(suffix string, kernel func(*convolution, *op.Attrs) op.Kernel) {
			op.Register(op.Def{Name: name + suffix, New: func(a *op.Attrs) op.Kernel {
				return kernel(readConvolution(a, spatial, depthwise), a)
			}})
		}
		register("", (*convolution).forward)
		versions := []string{"", "V2"}
		if depthwise {
			versions = versions[:1]
		}
		for _, version := range versions {
			register("BackpropInput"+version, (*convolution).inputGradient)
			register("BackpropFilter"+version, (*convolution).filterGradient)
		}
	}
	op.Register(op.Def{Name: "Conv", New: newAnyRank})
}

// convolution is the attributes that a convolution and its gradients share.
type convolution struct {
	windows.Sliding
	// depthwise means that the filter's last two dimensions are the input channels and the outputs of each.
	depthwise bool
}

func readConvolution(a *op.Attrs, spatial int, depthwise bool) *convolution {
	a.Ignore("use_cudnn_on_gpu")
	v := &convolution{Sliding: windows.ReadSliding(a, spatial), depthwise: depthwise}
	if !slices.Contains([]string{"Conv2D", "_FusedConv2D", "Conv2DBackpropInput", "Conv2DBackpropInputV2"}, a.Op()) {
		v.Refusal = status.InvalidArgument
	}
	v.Strides = v.SpatialSteps(a, "strides")
	if a.Has("dilations") && (a.Op() != "Conv" || len(a.Ints("dilations")) > 0) {
		v.Dilations = v.SpatialSteps(a, "dilations")
	}
	return v
}

func newAnyRank(a *op.Attrs) op.Kernel {
	spatial, groups := len(a.Ints("strides"))-2, a.Int("groups")
	if spatial != 2 && spatial != 3 {
		status.Refusef("strides must hold 4 or 5 numbers, got %v", a.Ints("strides"))
	}
	v := readConvolution(a, spatial, false)
	v.BatchDims = a.Int("batch_dims")
	if v.BatchDims < 0 || v.BatchDims > limits.Rank || groups < 1 {
		status.Refusef("batch_dims must be a number of dimensions and groups positive, got %d and %d", v.BatchDims, groups)
	}
	kernel := v.forward(a)
	kernel.Shape = func(s *op.Shapes) {
		found := v.geometry(s.Ranked(0, v.Rank()), s.Ranked(1, spatial+2)).Groups
		if groups > 1 && !tensor.SizesMatch(found, groups) {
			status.Refusef("groups is %d, but the input and the filter form %d", groups, found)
		}
		v.forwardShape(s)
	}
	return kernel
}

// geometry checks that the filter suits the image. Sizes that follow from Unknown ones are Unknown.
func (v *convolution) geometry(image, filter tensor.Shape) prim.ConvShape {
	shape := prim.ConvShape{Window: v.Window(image, filter), OutChannels: filter[v.Spatial+1], Groups: tensor.Unknown}
	switch depth := filter[v.Spatial]; {
	case v.depthwise:
		if !tensor.SizesMatch(shape.Channels, depth) {
			status.Refusef("the input %v and the filter %v must have the same depth", image, filter)
		}
		shape.Groups = max(shape.Channels, depth)
		shape.OutChannels = tensor.Shape{shape.Groups, shape.OutChannels}.Count()
	case shape.Channels == tensor.Unknown || depth == tensor.Unknown:
	case depth == 0 || shape.Channels == 0 || shape.Channels%depth != 0:
		status.Refusef("the depth of the input %v must be a positive multiple of that of the filter %v", image, filter)
	default:
		shape.Groups = shape.Channels / depth
		if shape.OutChannels > 0 && shape.OutChannels%shape.Groups != 0 {
			status.Refusef("the %d output channels of the filter must divide into %d groups", shape.OutChannels, shape.Groups)
		}
	}
	return shape
}

func (v *convolution) forward(a *op.Attrs) op.Kernel {
	kernel := op.Kernel{Shape: v.forwardShape, Run: a.Typed("T", op.Runs{
		tensor.Float32: convolving(v, prim.Conv[float32].Run),
		tensor.Float64: convolving(v, prim.Conv[float64].Run),
		tensor.Int32:   convolving(v, prim.Conv[int32].Run),
	})}
	if a.Type("T") == tensor.Float32 {
		kernel.RunHidden = convolving(v, prim.ConvolveHidden)
	}
	return kernel
}

// bind gives a generic kernel its attributes.
func bind[A any](attrs A, run func(A, *op.Call)) func(*op.Call) {
	return func(c *op.Call) {
		run(attrs, c)
	}
}

func (v *convolution) forwardShape(s *op.Shapes) {
	image, filter := s.Ranked(0, v.Rank()), s.Ranked(1, v.Spatial+2)
	if s.Running() && !v.depthwise && slices.Contains(filter, 0) {
		status.Refusef("filter must not be empty, got shape %v", filter)
	}
	shape := v.geometry(image, filter)
	s.Set(0, v.OutShape(s, image, &shape.Window, shape.OutChannels)...)
}

// algorithm computes a convolution.
type algorithm[T simd.Factor] = func(prim.Conv[T], parallel.Team)

func convolving[T simd.Factor](v *convolution, run algorithm[T]) func(*op.Call) {
	return func(c *op.Call) {
		v.Produce(c, func(out *tensor.Tensor) {
			run(prim.Conv[T]{
				ConvShape: v.geometry(c.Shape(0), c.Shape(1)), Out: tensor.Data[T](out),
				In: tensor.Data[T](v.Image(c, 0)), Filter: op.In[T](c, 1),
			}, c.Team())
		})
	}
}
