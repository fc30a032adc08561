package optimizer

import (
	"math"
	"slices"
	"strings"
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
	. "libtfgo/runtime/op/optest"
	"libtfgo/runtime/state/resource"
)

const (
	lr, l1, l2, shrinkage, epsilon = 0.25, 0.125, 0.5, 0.0625, 0.03125
	rho, beta1, beta2, steps       = 0.75, 0.875, 0.625, 3
)

var scalars = map[string]float32{
	"lr": lr, "alpha": lr, "l1": l1, "l2": l2, "l2_shrinkage": shrinkage,
	"epsilon": epsilon, "lr_power": -0.5, "rho": rho, "momentum": beta1,
	"beta": beta1, "beta1": beta1, "beta2": beta2, "beta1_power": beta1 * beta1,
	"beta2_power": beta2 * beta2, "sign_decay": rho, "logbase": 1.5,
}

func shrunk(x, by float64) float64 { return math.Copysign(max(math.Abs(x)-by, 0), x) }

func mix(average, x, decay float64) float64 { return decay*average + (1-decay)*x }

// A definition updates one element of each variable, in the order of the op's inputs. Flag is the op's option, if any.
type definition func(v []float64, g float64, flag bool)

func adamOf(v []float64, g float64, nesterov bool) {
	v[1], v[2] = mix(v[1], g, beta1), mix(v[2], g*g, beta2)
	mean, spread := v[1], v[2]
	if nesterov {
		mean = mix(mean, g, beta1)
	}
	if len(v) > 3 {
		v[3] = max(v[3], v[2])
		spread = v[3]
	}
	v[0] -= lr * math.Sqrt(1-beta2*beta2) / (1 - beta1*beta1) * mean / (math.Sqrt(spread) + epsilon)
}

func adagradOf(epsilon float64) definition {
	return func(v []float64, g float64, updateSlots bool) {
		if updateSlots {
			v[1] += g * g
		}
		v[0] -= lr * g / (math.Sqrt(v[1]) + epsilon)
	}
}

func ftrlOf(shrinkage, power float64) definition {
	return func(v []float64, g float64, timesRate bool) {
		unit, before := 1.0, math.Pow(v[1], power)
		v[1] += g * g
		if timesRate {
			unit = lr
		}
		v[2] += unit * (g + 2*shrinkage*v[0] - (math.Pow(v[1], power)-before)/lr*v[0])
		v[0] = -shrunk(v[2]/unit, l1) / (math.Pow(v[1], power)/lr + 2*l2)
	}
}

func signOf(scale func(agreement float64) float64) definition {
	return func(v []float64, g float64, _ bool) {
		v[1] = mix(v[1], g, beta1)
		v[0] -= lr * scale(math.Copysign(rho, g*v[1])) * g
	}
}

var definitions = map[string]definition{
	"GradientDescent":         func(v []float64, g float64, _ bool) { v[0] -= lr * g },
	"ProximalGradientDescent": func(v []float64, g float64, _ bool) { v[0] = shrunk(v[0]-lr*g, lr*l1) / (1 + lr*l2) },
	"Momentum": func(v []float64, g float64, nesterov bool) {
		v[1] = beta1*v[1] + g
		if nesterov {
			v[0] -= lr * (g + beta1*v[1])
		} else {
			v[0] -= lr * v[1]
		}
	},
	"KerasMomentum": func(v []float64, g float64, nesterov bool) {
		v[1] = beta1*v[1] - lr*g
		if nesterov {
			v[0] += beta1*v[1] - lr*g
		} else {
			v[0] += v[1]
		}
	},
	"ProximalAdagrad": func(v []float64, g float64, _ bool) {
		v[1] += g * g
		rate := lr / math.Sqrt(v[1])
		v[0] = shrunk(v[0]-rate*g, rate*l1) / (1 + rate*l2)
	},
	"AdagradDA": func(v []float64, g float64, _ bool) {
		v[1], v[2] = v[1]+g, v[2]+g*g
		v[0] = -lr * shrunk(v[1], l1*steps) / (l2*steps*lr + math.Sqrt(v[2]))
	},
	"Adadelta": func(v []float64, g float64, _ bool) {
		v[1] = mix(v[1], g*g, rho)
		move := g * math.Sqrt((v[2]+epsilon)/(v[1]+epsilon))
		v[0], v[2] = v[0]-lr*move, mix(v[2], move*move, rho)
	},
	"RMSProp": func(v []float64, g float64, _ bool) {
		v[1] = mix(v[1], g*g, rho)
		v[2] = beta1*v[2] + lr*g/math.Sqrt(v[1]+epsilon)
		v[0] -= v[2]
	},
	"CenteredRMSProp": func(v []float64, g float64, _ bool) {
		v[1], v[2] = mix(v[1], g, rho), mix(v[2], g*g, rho)
		v[3] = beta1*v[3] + lr*g/math.Sqrt(v[2]-v[1]*v[1]+epsilon)
		v[0] -= v[3]
	},
	"AdaMax": func(v []float64, g float64, _ bool) {
		v[1], v[2] = mix(v[1], g, beta1), max(beta2*v[2], math.Abs(g))
		v[0] -= lr / (1 - beta1*beta1) * v[1] / (v[2] + epsilon)
	},
	"Adam": adamOf, "AdamWithAmsgrad": adamOf, "Adagrad": adagradOf(0), "AdagradV2": adagradOf(epsilon),
	"Ftrl": ftrlOf(0, 0.5), "FtrlV2": ftrlOf(shrinkage, 0.75),
	"AddSign":   signOf(func(agreement float64) float64 { return lr + agreement }),
	"PowerSign": signOf(func(agreement float64) float64 { return math.Exp(1.5 * agreement) }),
}

func holding(env *op.Env, value *tensor.Tensor) *tensor.Tensor {
	handle, scalar := env.Resources.Handle(resource.Key{})
	status.Must(resource.GetOrCreate(handle, resource.NewVariable)).Assign(value)
	return scalar
}

// arguments fills the inputs of an op with new variables, which start as the states that it returns.
func arguments(
	env *op.Env, name string, dtype tensor.DType, shape tensor.Shape, gradient, indices *tensor.Tensor,
) (in []any, states List) {
	for i, arg := range op.Lookup(name).InputArg {
		switch value, isScalar := scalars[arg.Name]; {
		case arg.Name == "lr_power" && strings.HasSuffix(name, "V2"):
			in = append(in, As(dtype, tensor.Scalar[float32](-0.75)))
		case isScalar:
			in = append(in, As(dtype, tensor.Scalar(value)))
		case arg.Name == "global_step":
			in = append(in, tensor.Scalar[int64](steps))
		case arg.Name == "indices":
			in = append(in, indices)
		case arg.Name == "grad" || arg.Name == "delta":
			in = append(in, As(dtype, gradient))
		default:
			state := Random(uint64(i), shape...)
			for j, x := range tensor.Data[float32](state) {
				if i > 0 { // Slots stay within what every formula can take the root of.
					tensor.Data[float32](state)[j] = 0.5 + float32(math.Sin(float64(x)))/8
				}
			}
			in, states = append(in, holding(env, As(dtype, state))), append(states, As(tensor.Float64, As(dtype, state)))
		}
	}
	return in, states
}

func checkOp(
	t *testing.T, name string, define definition, dtype tensor.DType, width int, flag bool, tolerance float64,
) {
	env, attrs, rows, hasFlag := NewEnv(), Attrs{}, []int32{0, 1, 2, 3, 4}, false
	for _, attr := range op.Lookup(name).Attr {
		if attr.Type == "bool" && attr.Name != "use_locking" {
			attrs[attr.Name], hasFlag = flag, true
		}
	}
	if strings.Contains(name, "Sparse") {
		rows = []int32{3, 0, 3, 4}
	}
	gradient := As(tensor.Float64, As(dtype, Random(9, len(rows), width)))
	in, want := arguments(env, name, dtype, tensor.Shape{5, width}, gradient, Ints(rows...))
	Run(t, env, name, attrs, in...)
	element := make([]float64, len(want))
	for i, g := range tensor.Data[float64](gradient) {
		at := int(rows[i/width])*width + i%width
		for v := range want {
			element[v] = tensor.Data[float64](want[v])[at]
		}
		define(element, g, flag && hasFlag)
		for v := range want {
			tensor.Data[float64](want[v])[at] = element[v]
		}
	}
	for v := range want {
		Equal(t, Held(in[v].(*tensor.Tensor)), As(dtype, want[v]), tolerance)
	}
}

func TestEveryOpFollowsItsDefinition(t *testing.T) {
	for _, name := range op.Registered() {
		_, method, _ := strings.Cut(name, "Apply")
		t.Run(name, func(t *testing.T) {
			for _, flag := range []bool{false, true} {
				checkOp(t, name, definitions[method], tensor.Float32, 2101, flag, 1e-5)
				checkOp(t, name, definitions[method], tensor.Float64, 1, flag, 1e-12)
			}
			checkOp(t, name, definitions[method], tensor.Float16, 3, true, 2e-2)
			if tensor.Complex128.Is(op.Definition(name).Types["T"]) {
				checkOp(t, name, definitions[method], tensor.Complex128, 2, true, 1e-12)
			}
		})
	}
}

func TestAFailedUpdateChangesNothing(t *testing.T) {
	const name = "ResourceSparseApplyProximalAdagrad"
	s := NewScript(t)
	good, states := arguments(s.Env, name, tensor.Float32, tensor.Shape{3, 2}, Iota(2, 2), Ints(0, 1))
	for says, c := range map[string]struct {
		input int
		value *tensor.Tensor
	}{
		"indices[1] = 3 is not in [0, 3)": {6, Ints(0, 3)}, "grad must have shape [2,2]": {5, Iota(2, 3)},
		"lr must have rank 0": {2, Floats(1)}, "lr must be positive": {2, Iota()},
		"accum must be float[3,2]": {1, holding(s.Env, Iota(3))},
		"holds int32":              {1, holding(s.Env, As(tensor.Int32, Iota(3, 2)))},
	} {
		in := slices.Clone(good)
		in[c.input] = c.value
		s.Fails(status.InvalidArgument, says, name, nil, in...)
	}
	Equal(t, Held(good[0].(*tensor.Tensor)), As(tensor.Float32, states[0]), 0)
}

func BenchmarkAdam(b *testing.B) {
	const name, count = "ResourceApplyAdam", 1 << 18
	env, signature := NewEnv(), op.Lookup(name)
	in, _ := arguments(env, name, tensor.Float32, tensor.Shape{count}, Random(1, count), nil)
	instance := status.Must(op.Instantiate(signature,
		status.Must(signature.Complete(op.Values{"T": op.Value(tensor.Float32)})), ""))
	call, inputs := new(op.Call), make(List, len(in))
	b.SetBytes(4 * count)
	for b.Loop() {
		for i := range in {
			inputs[i] = in[i].(*tensor.Tensor).Retain()
		}
		status.Check(call.Run(instance, env, inputs, nil))
	}
}
