package all

import (
	"fmt"
	"math"
	"runtime/metrics"
	"slices"
	"strings"
	"sync"
	"time"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/xla/xlatest"
	"libtfgo/runtime/op"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/state/collective"
	"libtfgo/runtime/state/rendezvous"
	"libtfgo/runtime/state/resource"
)

// trial is one run of an op, as a recipe: each attempt makes its inputs anew. It never changes once it has been tried.
type trial struct {
	signature *op.Signature
	attrs     op.Values
	args      [][]operand
	// before lists the trials that prepare for this one, and peer is one that runs on a second device meanwhile.
	before []*trial
	peer   *trial
}

// operand describes one input. A resource or a reference without a source is a variable that holds the tensor
// described.
type operand struct {
	dtype tensor.DType
	dims  []int
	// numbers are repeated to fill the shape. For strings and floats they choose among words and specialFloats.
	numbers []int
	source  *source
	// made, if not nil, makes a tensor that no op can.
	made func(*attempt) *tensor.Tensor
}

// source makes a resource, a variant or a reference: it is one of the inputs and outputs of a trial, after that has
// run.
type source struct {
	trial *trial
	index int
	dtype tensor.DType
}

func (t *trial) String() string {
	var parts []string
	for _, def := range t.signature.Attr {
		parts = append(parts, fmt.Sprintf("%s={%s}", def.Name, op.Describe(t.attrs[def.Name])))
	}
	for _, operand := range slices.Concat(t.args...) {
		if operand.source != nil {
			parts = append(parts, fmt.Sprintf("(%d of %v)", operand.source.index, operand.source.trial))
		} else {
			parts = append(parts, fmt.Sprintf("%v%v%v", operand.dtype, operand.dims, operand.numbers))
		}
	}
	return t.signature.Name + " " + strings.Join(parts, " ")
}

// depth returns the length of the longest chain of sources.
func (t *trial) depth() (depth int) {
	for _, operand := range slices.Concat(t.args...) {
		if operand.source != nil {
			depth = max(depth, 1+operand.source.trial.depth())
		}
	}
	return depth
}

// declaresShapes reports whether a shape rule may be repeating a random claim that the op does not need to check.
func (t *trial) declaresShapes() bool {
	isShape := func(def *tfpb.OpDef_AttrDef) bool { return strings.Contains(def.Type, "shape") }
	return slices.ContainsFunc(t.signature.Attr, isShape) ||
		slices.ContainsFunc(t.signature.InputArg, func(arg *tfpb.OpDef_ArgDef) bool { return arg.Name == "element_shape" }) ||
		slices.ContainsFunc(slices.Concat(t.args...), func(o operand) bool {
			return o.source != nil && o.source.trial.declaresShapes()
		})
}

// result is what became of a trial.
type result struct {
	err error
	// fault says which rule the op broke, if any.
	fault string
	// objects lists what a success made or changed that other trials may use.
	objects []source
}

func (r result) kind() string {
	if r.err == nil {
		return ""
	}
	return wording(r.err.Error())
}

// attempt is the state of one try at a trial.
type attempt struct {
	result
	env   *op.Env
	held  []*tensor.Tensor
	calls int
	// patient lets the ops take as long as a busy machine needs.
	patient bool
}

// Helper, Errorf and Fatalf make the checks of optest report a fault.
func (*attempt) Helper() {}

func (a *attempt) Errorf(format string, args ...any) { a.fault = fmt.Sprintf(format, args...) }

func (a *attempt) Fatalf(format string, args ...any) { a.Errorf(format, args...) }

// Call stands for every function: it returns its arguments, until a loop has gone round a few times.
func (a *attempt) Call(_ *op.Env, f op.FuncRef, args []*tensor.Tensor) ([]*tensor.Tensor, error) {
	const maxCalls = 5
	if f.Name == datasetFunction {
		return a.newDataset()
	}
	a.calls++
	if a.calls > maxCalls {
		tensor.ReleaseAll(args)
		return nil, status.Errorf(status.Aborted, "the function has been called enough")
	}
	return args, nil
}

// Definition has the functions that the XLA ops compile.
func (*attempt) Definition(name string) *tfpb.FunctionDef { return xlatest.Definition(name) }

const (
	// patience is how long an op runs before it is cancelled, and waitingPatience is that for one that may wait for ever.
	patience, waitingPatience = 100 * time.Millisecond, 200 * time.Microsecond
	// hangTime is when an op that has not heeded the cancellation ends the test.
	hangTime = 30 * time.Second
	// maxHeapBytes bounds what one trial may take from the Go heap, whose exhaustion would end the process.
	maxHeapBytes = 256 << 20
)

func heapAllocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

var devices = status.Must(device.NewSet(&tfpb.ConfigProto{DeviceCount: map[string]int32{"CPU": 2}}))

func newAttempt(patient bool) *attempt {
	a := &attempt{env: optest.NewEnv(), patient: patient}
	a.env.Functions, a.env.Device = a, devices[0]
	a.env.Rendezvous, a.env.Collectives = &rendezvous.Step{Table: new(rendezvous.Table)}, new(collective.Task)
	a.env.Collectives.Join(collective.Cluster{Devices: devices})
	return a
}

func (a *attempt) close() {
	tensor.ReleaseAll(a.held)
	a.env.Rendezvous.Abort(cancel.ErrCancelled)
	a.env.Collectives.Abort(cancel.ErrCancelled)
	a.env.Resources.Close()
}

// startPeer returns a function that waits for the peer.
func (a *attempt) startPeer(t *trial) (wait func()) {
	env := *a.env
	env.Device = devices[1]
	var running sync.WaitGroup
	running.Go(func() {
		other := &attempt{env: &env, patient: a.patient}
		if err := status.Try(func() { other.run(t, 0) }); status.IsBug(err) {
			panic(err)
		}
		tensor.ReleaseAll(other.held)
	})
	return running.Wait
}

func (t *trial) attempt(patient bool) result {
	taken, heap, a := guardedMemory.Taken(), heapAllocated(), newAttempt(patient)
	defer time.AfterFunc(hangTime, func() { panic(fmt.Sprint("this hangs: ", t)) }).Stop()
	a.err = status.Try(func() {
		tensors, types := a.run(t, 2)
		inputs := len(slices.Concat(t.args...))
		for index, dtype := range types {
			changed := index >= inputs || t.signature.IsStateful && t.signature.OutputArg == nil
			if changed && tensors[index].Count() > 0 &&
				(isObject(dtype) || dtype == tensor.String && encoders.MatchString(t.signature.Name)) {
				a.objects = append(a.objects, source{t, index, dtype})
			}
		}
	})
	a.close()
	if t.declaresShapes() && strings.Contains(a.fault, "the shape rule") && !strings.Contains(a.fault, "panics") {
		a.fault = ""
	}
	switch {
	case status.IsBug(a.err):
		a.fault = a.err.Error()
	case a.fault != "":
	case a.err != nil && (status.CodeOf(a.err) == status.Unknown ||
		len(strings.Fields(a.err.Error())) < 3 || strings.Contains(a.err.Error(), "%!")):
		a.Errorf("this is no proper error: %v", a.err)
	case guardedMemory.Taken() != taken:
		a.Errorf("%d blocks leaked, after the result %v", guardedMemory.Taken()-taken, a.err)
	case heapAllocated()-heap > maxHeapBytes:
		a.Errorf("the Go heap gave %d bytes", heapAllocated()-heap)
	}
	if a.fault != "" {
		a.objects = nil
	}
	return a.result
}

func (a *attempt) hold(t *tensor.Tensor) *tensor.Tensor {
	a.held = append(a.held, t)
	return t
}

// do runs an op, or throws.
func (a *attempt) do(blurrings int, name string, attrs optest.Attrs, in ...any) optest.List {
	limit, stop := patience, new(cancel.Manager)
	if a.patient {
		limit = hangTime / 2
	} else if op.TraitsOf(name)&op.Blocks != 0 {
		limit = waitingPatience
	}
	a.env.Team.Cancel = stop
	defer time.AfterFunc(limit, func() { stop.Cancel(cancel.ErrCancelled) }).Stop()
	outputs := status.Must(optest.TryBlurring(a, a.env, blurrings, name, attrs, in...))
	a.held = append(a.held, outputs...)
	return outputs
}

// run returns the inputs and then the outputs of a trial, and their dtypes in its signature. It throws.
func (a *attempt) run(t *trial, blurrings int) (tensors []*tensor.Tensor, types []tensor.DType) {
	for _, earlier := range t.before {
		a.run(earlier, 0)
	}
	if t.peer != nil {
		defer a.startPeer(t.peer)()
	}
	attrs, in := optest.Attrs{}, []any{}
	for name, value := range t.attrs {
		attrs[name] = value
	}
	for _, arg := range t.args {
		start := len(tensors)
		for _, operand := range arg {
			tensors, types = append(tensors, a.build(t, operand)), append(types, operand.dtype)
		}
		in = append(in, slices.Clone(tensors[start:]))
	}
	tensors = append(tensors, a.do(blurrings, t.signature.Name, attrs, in...)...)
	return tensors, append(types, status.Must(op.ArgTypes(t.signature.OutputArg, t.attrs))...)
}

func (a *attempt) build(t *trial, o operand) *tensor.Tensor {
	if o.made != nil {
		return a.hold(o.made(a))
	}
	if o.source != nil {
		tensors, _ := a.run(o.source.trial, 0)
		return tensors[o.source.index]
	}
	name := fmt.Sprint("variable", len(a.held))
	switch {
	case o.dtype.IsRef():
		variable := a.do(0, "VariableV2", optest.Attrs{
			"dtype": o.dtype.Base(), "shape": tensor.Partial{}, "shared_name": name,
		})[0]
		a.do(0, "Assign", optest.Attrs{"T": o.dtype.Base(), "validate_shape": false}, variable, a.filled(o.dtype.Base(), o))
		return variable
	case o.dtype == tensor.Resource && len(o.numbers) > 1:
		dtype := t.variableType()
		variable := a.do(0, "VarHandleOp", optest.Attrs{
			"dtype": dtype, "shape": tensor.Partial{}, "shared_name": resource.AnonymousName,
		})[0]
		a.do(0, "AssignVariableOp", nil, variable, a.filled(dtype, o))
		return variable
	}
	return a.hold(guarded(a.filled(o.dtype, o), len(o.numbers)%4 != 3))
}

// variableType returns the dtype that the op probably expects its variables to have.
func (t *trial) variableType() tensor.DType {
	for _, name := range []string{"T", "dtype"} {
		if dtype := tensor.DType(t.attrs[name].GetType()); dtype.Valid() {
			return dtype
		}
	}
	return tensor.Int64
}

var specialFloats = map[int]float64{
	math.MaxInt64: math.Inf(1), math.MinInt64: math.Inf(-1),
	math.MinInt32: math.NaN(), 3: 0.5, 5: 0.25, 7: 1e-30, 1 << 62: 3e38,
}

// filled returns the tensor that an operand describes. Resources and variants hold nothing.
func (a *attempt) filled(dtype tensor.DType, o operand) *tensor.Tensor {
	t := a.hold(status.Must(tensor.New(dtype, o.dims)))
	number := func(i int) int { return o.numbers[i%len(o.numbers)] }
	size := dtype.Size()
	switch {
	case dtype == tensor.String:
		for i := range t.Count() {
			tensor.Data[string](t)[i] = word(number(i))
		}
	case dtype.Is(tensor.Floats | tensor.Complexes):
		wide := a.hold(status.Must(tensor.New(tensor.Float64, o.dims)))
		for i := range t.Count() {
			value, special := specialFloats[number(i)]
			if !special {
				value = float64(number(i))
			}
			tensor.Data[float64](wide)[i] = value
		}
		prim.Convert(parallel.Team{}, t, wide)
	default:
		for i := range t.Bytes() {
			t.Bytes()[i] = byte(number(i/size) >> (i % size * 8))
			if dtype == tensor.Bool {
				t.Bytes()[i] &= 1
			}
		}
	}
	return t
}
