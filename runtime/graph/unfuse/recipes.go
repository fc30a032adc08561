package unfuse

import (
	"slices"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

// recipes has the ops that are more than a public op under another name.
var recipes = map[string]func(*rewrite) []string{
	"MaxPool": pool, "MaxPool3D": pool, "MaxPoolGrad": poolGradient, "MaxPool3DGrad": poolGradient,

	"FusedMatMul":                func(r *rewrite) []string { return r.product("_FusedMatMul", r.inputs) },
	"FusedConv2D":                func(r *rewrite) []string { return r.product("_FusedConv2D", r.inputs) },
	"FusedDepthwiseConv2dNative": func(r *rewrite) []string { return r.product("_FusedDepthwiseConv2dNative", r.inputs) },
	"PadWithFusedConv2D":         func(r *rewrite) []string { return r.product("_FusedConv2D", r.padded()) },
	"PadWithConv2D":              func(r *rewrite) []string { return r.add("Conv2D", nil, r.padded()...) },
	"Conv2DWithBias": func(r *rewrite) []string {
		return r.add("BiasAdd", nil, r.one("Conv2D", r.inputs[:2]...), r.inputs[2])
	},
	"FusedBatchMatMulV2": func(r *rewrite) []string {
		return r.applyFusedOps(r.one("BatchMatMulV2", r.inputs[:2]...), r.inputs[2:])
	},
	"FusedConv3D": convolution3D,
	"Conv2DBackpropFilterWithBias": func(r *rewrite) []string {
		return []string{r.one("Conv2DBackpropFilter", r.inputs...), r.one("BiasAddGrad", r.inputs[2])}
	},

	"Swish":     func(r *rewrite) []string { return []string{r.activate("_MklSwish", r.inputs[0])} },
	"FusedMish": func(r *rewrite) []string { return []string{r.activate(mish, r.inputs[0])} },
	"LayerNorm": func(r *rewrite) []string { return []string{r.normalized(-1)} },
	"FusedInstanceNorm": func(r *rewrite) []string {
		return r.applyFusedOps(r.normalized(r.attrs["reduction_axes"].GetList().GetI()...), nil)
	},
	"FusedBatchNormEx": batchNorm,

	"UnaryOpsComposition": unaryChain,
	"TensorToHashBucketFast": func(r *rewrite) []string {
		return r.add("StringToHashBucketFast", nil, r.one("AsString", r.inputs[0]))
	},
}

func unaryChain(r *rewrite) []string {
	outputs := r.add("Identity", nil, r.inputs...)
	for _, name := range r.attrs["op_names"].GetList().GetS() {
		if op.TraitsOf(string(name))&op.Elementwise == 0 {
			status.Refusef("op_names has %q, which is not an elementwise op", name)
		}
		outputs = r.add(string(name), nil, outputs[0])
	}
	return outputs
}

const mish = "Mish"

// pool lowers a max pool. The private op has a second output, a workspace that only its gradient reads, and gets an
// empty one.
func pool(r *rewrite) []string {
	pooled := r.one(r.name, r.inputs...)
	return []string{pooled, r.constant(tensor.Vector[uint8](), pooled)}
}

func poolGradient(r *rewrite) []string { return r.add(r.name, nil, r.inputs[:3]...) }

// padded returns the inputs without the last, which says how to pad the first.
func (r *rewrite) padded() []string {
	last := len(r.inputs) - 1
	return append([]string{r.one("Pad", r.inputs[0], r.inputs[last])}, r.inputs[1:last]...)
}

func (r *rewrite) fusedOps() []string {
	return slicex.Map(r.attrs["fused_ops"].GetList().GetS(), func(name []byte) string { return string(name) })
}

// product lowers to one of TensorFlow's own fused ops, which have kernels here. They lack Mish, so that follows as
// plain ops.
func (r *rewrite) product(opName string, inputs []string) []string {
	names := r.fusedOps()
	others := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == mish })
	given := op.Values{"fused_ops": op.Value(others)}
	if opName == "_FusedConv2D" && r.attrs["TArgs"] == nil {
		given["TArgs"] = op.Value(slices.Repeat([]tensor.DType{tensor.DType(r.attrs["T"].GetType())}, len(inputs)-2))
	}
	result := r.add(opName, given, inputs...)
	if slices.Contains(names, mish) {
		result[0] = r.activate(mish, result[0])
	}
	return result
}

func convolution3D(r *rewrite) []string {
	x, given := r.inputs[0], op.Values{}
	if pads := r.attrs["padding_list"].GetList().GetI(); len(pads) > 0 {
		paddings := r.constant(tensor.Of(tensor.Shape{len(pads) / 2, 2}, pads...), x)
		x = r.add("Pad", op.Values{"Tpaddings": op.Value(tensor.Int64)}, x, paddings)[0]
		given["padding"] = op.Value("VALID")
	}
	x = r.add("Conv3D", given, x, r.inputs[1])[0]
	biasFormat := "NHWC"
	if string(r.attrs["data_format"].GetS()) == "NCDHW" {
		biasFormat = "NCHW"
	}
	r.attrs["data_format"] = op.Value(biasFormat)
	return r.applyFusedOps(x, r.inputs[2:])
}

// binaryOps has the public op for each name in fused_ops that takes an argument.
var binaryOps = map[string]string{"BiasAdd": "BiasAdd", "Add": "AddV2", "Mul": "Mul"}

// applyFusedOps applies fused_ops to x, one op at a time.
func (r *rewrite) applyFusedOps(x string, args []string) []string {
	for _, name := range r.fusedOps() {
		if binary := binaryOps[name]; binary != "" && len(args) > 0 {
			x, args = r.one(binary, x, args[0]), args[1:]
		} else {
			x = r.activate(name, x)
		}
	}
	return []string{x}
}

func (r *rewrite) activate(activation, x string) string {
	switch activation {
	case "_MklSwish":
		return r.one("Mul", x, r.one("Sigmoid", x))
	case mish:
		return r.one("Mul", x, r.one("Tanh", r.one("Softplus", x)))
	case "LeakyRelu":
		if slope := r.attrs["leakyrelu_alpha"]; slope != nil {
			return r.add(activation, op.Values{"alpha": slope}, x)[0]
		}
		return r.one(activation, x)
	case "Relu", "Relu6", "Elu", "Tanh", "Sigmoid", "Identity":
		return r.one(activation, x)
	}
	status.Throw(status.Unimplementedf("the fusion of %q is not handled", activation))
	return ""
}

// normalized gives the first input zero mean and unit variance along axes, and applies the scale and the offset.
func (r *rewrite) normalized(axes ...int64) string {
	x := r.inputs[0]
	along := r.constant(tensor.Vector(axes...), x)
	mean := func(of string) string {
		return r.add("Mean", op.Values{"keep_dims": op.Value(true), "Tidx": op.Value(tensor.Int64)}, of, along)[0]
	}
	epsilon := r.constant(tensor.Scalar(r.attrs["epsilon"].GetF()), x)
	epsilon = r.add("Cast", op.Values{"SrcT": op.Value(tensor.Float32), "DstT": r.attrs["T"]}, epsilon)[0]
	centred := r.one("Sub", x, mean(x))
	unit := r.one("Mul", centred, r.one("Rsqrt", r.one("AddV2", mean(r.one("Square", centred)), epsilon)))
	return r.one("AddV2", r.one("Mul", unit, r.inputs[1]), r.inputs[2])
}

func batchNorm(r *rewrite) []string {
	const plainInputs = 5
	outputs := r.add("FusedBatchNormV3", nil, r.inputs[:plainInputs]...)
	for _, side := range r.inputs[plainInputs:] {
		outputs[0] = r.one("AddV2", outputs[0], side)
	}
	outputs[0] = r.activate(string(r.attrs["activation_mode"].GetS()), outputs[0])
	return outputs
}
