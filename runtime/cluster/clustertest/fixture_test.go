package clustertest

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"libtfgo/internal/limits"
	"libtfgo/proto/clusterpb"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/cluster/address"
	"libtfgo/runtime/cluster/client"
	"libtfgo/runtime/cluster/server"
	"libtfgo/runtime/cluster/wire"
	_ "libtfgo/runtime/kernels/array"
	_ "libtfgo/runtime/kernels/collective"
	_ "libtfgo/runtime/kernels/control"
	_ "libtfgo/runtime/kernels/conv"
	_ "libtfgo/runtime/kernels/elementwise"
	_ "libtfgo/runtime/kernels/list"
	_ "libtfgo/runtime/kernels/matmul"
	_ "libtfgo/runtime/kernels/nn"
	_ "libtfgo/runtime/kernels/queue"
	_ "libtfgo/runtime/kernels/reduce"
	_ "libtfgo/runtime/kernels/variable"
	"libtfgo/runtime/op"
	"libtfgo/runtime/run/eager"
)

const here = "/job:client/replica:0/task:0/device:CPU:0"

func taskOf(worker int) string { return wire.TaskName("worker", int32(worker)).String() }
func on(worker int) string     { return taskOf(worker) + "/device:CPU:0" }

type worker struct {
	*child
	*relay
}

// Kill also closes the way to the port, which the system may give to another process.
func (w *worker) Kill() {
	w.target.Store(nil)
	w.child.Kill()
}

// fixture is a client, in this process, and its workers, each in another. When the test ends, they must have freed
// every tensor.
type fixture struct {
	t testing.TB
	*eager.Context
	thread  eager.Thread
	cancel  *cancel.Manager
	files   wire.TLSFiles
	own     string
	workers []*worker
	// protocol is that of the workers.
	protocol string
	values   []eager.Value
}

var usual = eager.Options{Policy: eager.Silent, Mirroring: eager.MirrorAll}

// unconnected returns a fixture whose workers are up.
func unconnected(t testing.TB, workers int, options eager.Options, files wire.TLSFiles) *fixture {
	before := buffer.InUse()
	t.Cleanup(func() { Eventually(t, "all tensors are freed", func() bool { return buffer.InUse() <= before }) })
	f := &fixture{t: t, Context: status.Must(eager.NewContext(options)), files: files, protocol: "grpc"}
	t.Cleanup(f.leave)
	probe := status.Must(address.Listen("0"))
	defer probe.Close()
	f.own = probe.Addr().String()
	for range workers {
		f.addWorker()
	}
	return f
}

// leave ends the client.
func (f *fixture) leave() {
	f.release()
	f.Close()
}

func (f *fixture) addWorker() {
	f.workers = append(f.workers, &worker{relay: newRelay(f.t)})
	f.start(len(f.workers) - 1)
}

func newFixture(t testing.TB, workers int, options eager.Options) *fixture {
	f := unconnected(t, workers, options, wire.TLSFiles{})
	f.must(server.Lead(f.Context, f.members(workers), f.files))
	return f
}

func workerDef(index int) *clusterpb.ServerDef {
	job := &clusterpb.JobDef{Name: "worker", Tasks: map[int32]string{int32(index): "127.0.0.1:0"}}
	return &clusterpb.ServerDef{
		Cluster: &clusterpb.ClusterDef{Job: []*clusterpb.JobDef{job}}, JobName: "worker", TaskIndex: int32(index),
		Protocol: "grpc",
		DefaultSessionConfig: &tfpb.ConfigProto{Experimental: &tfpb.ConfigProto_Experimental{
			CollectiveGroupLeader: taskOf(0), RecvBufMaxChunk: int32(index % 2 * 1000),
		}},
	}
}

// start gives a worker a new process. Clean-ups run last to first, so the client leaves before any process is stopped.
func (f *fixture) start(index int) {
	def, w := workerDef(index), f.workers[index]
	def.Protocol, w.child = f.protocol, newChild(f.t)
	f.t.Cleanup(func() {
		for _, other := range f.workers {
			other.Signal(syscall.SIGCONT)
		}
		f.leave()
	})
	var listening string
	f.must(w.ask("Serve", Role{Def: status.Must(proto.Marshal(def)), Files: f.files}, &listening))
	w.target.Store(&listening)
}

// members returns the cluster of the client and the first workers.
func (f *fixture) members(workers int) client.Membership {
	job := &clusterpb.JobDef{Name: "worker", Tasks: map[int32]string{}}
	for i, w := range f.workers[:workers] {
		job.Tasks[int32(i)] = w.address
	}
	cluster := &clusterpb.ClusterDef{Job: []*clusterpb.JobDef{job, {Name: "client", Tasks: map[int32]string{0: f.own}}}}
	return client.Membership{
		Def: &clusterpb.ServerDef{Cluster: cluster, JobName: "client", Protocol: "grpc"}, KeepAlive: 600,
	}
}

func (f *fixture) cluster() *client.Cluster { return f.Cluster().(*client.Cluster) }

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) fails(err error, code status.Code, words string) {
	f.t.Helper()
	if status.CodeOf(err) != code || !strings.Contains(fmt.Sprint(err), words) {
		f.t.Fatalf("got %v (%v), want %v with %q", status.CodeOf(err), err, code, words)
	}
}

// keep holds a value until release.
func (f *fixture) keep(value eager.Value) eager.Value {
	f.values = append(f.values, value)
	return value
}

func (f *fixture) release() {
	for _, value := range f.values {
		value.Release()
	}
	f.values = nil
}

func (f *fixture) local(t *tensor.Tensor) eager.Value { return f.keep(eager.NewValue(t, device.Host)) }
func (f *fixture) floats(x ...float32) eager.Value    { return f.local(tensor.Vector(x...)) }

const megabyte = 1 << 20

// large returns a megabyte of ones.
func (f *fixture) large() eager.Value { return f.floats(slices.Repeat([]float32{1}, megabyte/4)...) }

type attrs map[string]any

func (f *fixture) try(where, name string, values attrs, inputs ...eager.Value) ([]eager.Value, error) {
	var o eager.Op
	f.must(o.Reset(f.Context, name))
	defer o.Clear()
	f.must(o.SetDevice(where))
	o.Cancel = f.cancel
	for key, value := range values {
		o.Set(key, value)
	}
	for _, input := range inputs {
		o.AddInput(input.Retain())
	}
	results, err := o.Execute(&f.thread, nil, limits.ListLength)
	f.values = append(f.values, results...)
	return results, err
}

func (f *fixture) all(where, name string, values attrs, inputs ...eager.Value) []eager.Value {
	f.t.Helper()
	results, err := f.try(where, name, values, inputs...)
	f.must(err)
	return results
}

func (f *fixture) run(where, name string, inputs ...eager.Value) eager.Value {
	f.t.Helper()
	return f.all(where, name, nil, inputs...)[0]
}

// outcome returns the error of an op, whether that shows at the call or at the use of its result.
func (f *fixture) outcome(where, name string, inputs ...eager.Value) error {
	results, err := f.try(where, name, nil, inputs...)
	if err == nil {
		_, err = results[0].Tensor()
	}
	return err
}

func (f *fixture) copy(value eager.Value, to string) eager.Value {
	f.t.Helper()
	copied, err := f.Copy(&f.thread, value, to)
	f.must(err)
	return f.keep(copied)
}

func (f *fixture) expect(value eager.Value, want ...float32) {
	f.t.Helper()
	got, err := value.Tensor()
	f.must(err)
	if !slices.Equal(tensor.Data[float32](got), want) {
		f.t.Fatalf("got %v, want %v", tensor.Data[float32](got), want)
	}
}

const anonymous = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"

func (f *fixture) variable(where, name string, initial ...float32) eager.Value {
	v := f.all(where, "VarHandleOp", attrs{"dtype": tensor.Float32, "shape": tensor.Partial{}, "shared_name": name})[0]
	if len(initial) > 0 {
		f.all("", "AssignVariableOp", nil, v, f.floats(initial...))
	}
	return v
}

func (f *fixture) read(variable eager.Value) eager.Value {
	return f.all("", "ReadVariableOp", attrs{"dtype": tensor.Float32}, variable)[0]
}

// function returns a function of floats, in which an argument called v is a variable. Results name what is returned.
func function(name, args, results string, nodes ...*tfpb.NodeDef) *tfpb.FunctionDef {
	def := &tfpb.FunctionDef{
		Signature: &tfpb.OpDef{Name: name, IsStateful: true}, NodeDef: nodes, Ret: map[string]string{},
	}
	argument := func(name, source string) *tfpb.OpDef_ArgDef {
		if source == "v" {
			return &tfpb.OpDef_ArgDef{Name: name, Type: tfpb.DataType_DT_RESOURCE}
		}
		return &tfpb.OpDef_ArgDef{Name: name, Type: tfpb.DataType_DT_FLOAT}
	}
	for arg := range strings.FieldsSeq(args) {
		def.Signature.InputArg = append(def.Signature.InputArg, argument(arg, arg))
	}
	for i, source := range strings.Fields(results) {
		result := argument(fmt.Sprint("result", i), source)
		def.Signature.OutputArg, def.Ret[result.Name] = append(def.Signature.OutputArg, result), source
	}
	return def
}

// node takes its inputs as words. Its dtype is float, unless values say otherwise.
func node(name, opName, inputs, where string, values ...attrs) *tfpb.NodeDef {
	def := &tfpb.NodeDef{Name: name, Op: opName, Input: strings.Fields(inputs), Device: where, Attr: op.Values{}}
	for _, attr := range []string{"T", "dtype"} {
		if signature := op.Lookup(opName); signature != nil && signature.AttrDef(attr) != nil {
			def.Attr[attr] = op.Value(tensor.Float32)
		}
	}
	for _, more := range values {
		for key, value := range more {
			def.Attr[key] = op.Value(value)
		}
	}
	return def
}

func constant(name, inputs string, x float32) *tfpb.NodeDef {
	value := new(tfpb.TensorProto)
	status.Check(prototext.Unmarshal(fmt.Appendf(nil, "dtype: DT_FLOAT float_val: %v", x), value))
	return node(name, "Const", inputs, "", attrs{"value": value})
}

func (f *fixture) define(name, args, results string, nodes ...*tfpb.NodeDef) {
	f.must(f.AddFunction(function(name, args, results, nodes...)))
}
