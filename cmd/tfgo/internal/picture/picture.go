// Package picture turns an image file into the pixels that a model's input wants, with TensorFlow's arithmetic.
package picture

import (
	"fmt"
	"math"
	"slices"

	"libtfgo/internal/text"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/graph"
	_ "libtfgo/runtime/kernels/image" // It has ResizeBilinear.
	"libtfgo/runtime/kernels/image/codec"
	"libtfgo/runtime/kernels/image/jpeg"
	"libtfgo/runtime/op"
	"libtfgo/runtime/run/model"
)

// Range is what black and white become. The zero value means 0 and 255.
type Range struct{ Black, White float64 }

// layout is how an input holds an image. A size may be unknown.
type layout struct {
	height, width, channels int
	channelsFirst           bool
}

func isChannels(size int) bool { return size == 1 || size == 3 || size == 4 }

func layoutOf(spec model.Spec) (layout, error) {
	d := spec.Shape.Dims
	if len(d) == 4 {
		d = d[1:]
	}
	switch rank := len(spec.Shape.Dims); {
	case !spec.Shape.Ranked || rank == 2 && d[0] <= 1: // An input of rank 2 takes the pixels as one row.
		return layout{tensor.Unknown, tensor.Unknown, tensor.Unknown, false}, nil
	case rank == 2:
		return layout{d[0], d[1], 1, false}, nil
	case len(d) != 3:
	case isChannels(d[2]):
		return layout{d[0], d[1], d[2], false}, nil
	case isChannels(d[0]):
		return layout{d[1], d[2], d[0], true}, nil
	case d[2] == tensor.Unknown:
		return layout{d[0], d[1], d[2], false}, nil
	case rank == 3 && d[0] == tensor.Unknown:
		return layout{d[1], d[2], 1, false}, nil
	}
	return layout{}, fmt.Errorf("it is an image, and the input %v does not have the shape of one", spec)
}

// Read returns an image as the input wants it: with its channels, in its order, and stretched to its size.
func Read(contents string, spec model.Spec, pixels Range, note text.Notes) (_ *tensor.Tensor, err error) {
	defer status.Catch(&err)
	l := status.Must(layoutOf(spec))
	channels, format := max(l.channels, 0), codec.FormatOf(contents)
	if channels == 1 && (format == codec.BMP || format == codec.GIF) { // Their decoders give only colours.
		channels = 3
	}
	image := status.Must(codec.Decode(parallel.Team{}, contents, codec.Options{
		Channels: channels, FirstFrame: true, JPEG: jpeg.Options{Ratio: 1, SmoothChroma: true},
	}))
	defer func() { image.Release() }()
	replace := func(next *tensor.Tensor) {
		image.Release()
		image = next
	}
	replace(model.Cast(image, tensor.Float32))
	if l.channels == 1 && channels == 3 {
		replace(grey(image))
	}
	if size := (tensor.Shape{l.height, l.width}); !size.Compatible(image.Shape()[1:3]) {
		note("images of another size than the input %v are stretched to fit", spec)
		replace(resize(image, known(l.height, image.Dim(1)), known(l.width, image.Dim(2))))
	}
	if pixels == (Range{}) && spec.DType.Is(model.Inexact) {
		note("pixels go from 0 to 255; if the model expects another range, give --pixel-range, such as 0,1 or -1,1")
	}
	scale(tensor.Data[float32](image), pixels, !spec.DType.Is(model.Inexact))
	if l.channelsFirst {
		planes := status.Must(tensor.New(tensor.Float32, tensor.Shape{1, image.Dim(3), image.Dim(1), image.Dim(2)}))
		prim.Transpose(parallel.Team{}, planes, image, []int{0, 3, 1, 2})
		replace(planes)
	}
	s := image.Shape()
	shapes := []tensor.Shape{s, s[1:], s[:3], s[1:3], {1, image.Count()}}
	at := slices.IndexFunc(shapes, func(shape tensor.Shape) bool {
		return shape.Count() == image.Count() && spec.Shape.Admits(shape)
	})
	if at < 0 {
		return nil, fmt.Errorf("the input %v cannot take an image of the shape %v", spec, s[1:])
	}
	replace(image.View(0, shapes[at]))
	return spec.Fit(image)
}

func known(size, otherwise int) int {
	if size == tensor.Unknown {
		return otherwise
	}
	return size
}

// grey weighs the colours as tf.image.rgb_to_grayscale does.
func grey(image *tensor.Tensor) *tensor.Tensor {
	result := status.Must(tensor.New(tensor.Float32, tensor.Shape{1, image.Dim(1), image.Dim(2), 1}))
	colours, levels := tensor.Data[float32](image), tensor.Data[float32](result)
	for i := range levels {
		levels[i] = 0.2989*colours[3*i] + 0.587*colours[3*i+1] + 0.114*colours[3*i+2]
	}
	return result
}

// resize does what tf.image.resize does by default.
func resize(image *tensor.Tensor, height, width int) *tensor.Tensor {
	size := tensor.Vector(int32(height), int32(width))
	defer size.Release()
	attrs := op.Values{"T": op.Value(tensor.Float32), "half_pixel_centers": op.Value(true)}
	node := status.Must(graph.NewNode("", op.Lookup("ResizeBilinear"), attrs))
	return status.Must(node.Compute(&op.Env{}, []*tensor.Tensor{image, size}))[0]
}

func scale(values []float32, pixels Range, whole bool) {
	for i, x := range values {
		y := float64(x)
		if pixels != (Range{}) {
			y = pixels.Black + y*(pixels.White-pixels.Black)/math.MaxUint8
		}
		if whole {
			y = math.Round(y)
		}
		values[i] = float32(y)
	}
}
