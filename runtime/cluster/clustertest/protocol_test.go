package clustertest

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"libtfgo/proto/clusterpb"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/cluster/client"
	"libtfgo/runtime/cluster/wire"
	"libtfgo/runtime/state/rendezvous"
)

// bare speaks to a worker as TensorFlow's client does, in the context 1.
type bare struct {
	*fixture
	peer *client.Peer
}

func (f *fixture) dial(worker int, files wire.TLSFiles) bare {
	b := bare{f, status.Must(status.Must(client.NewDialer(files)).Dial(f.workers[worker].address))}
	f.t.Cleanup(b.peer.Close)
	return b
}

func newBare(t *testing.T) bare {
	b := unconnected(t, 1, usual, wire.TLSFiles{}).dial(0, wire.TLSFiles{})
	b.must(b.call("CreateContext", &clusterpb.CreateContextRequest{
		ServerDef: workerDef(0), ContextId: 1, ContextViewId: 5,
	}))
	return b
}

func (b bare) call(method string, request proto.Message) error {
	return b.peer.Call(b.t.Context(), wire.EagerService, method, request, new(clusterpb.Empty))
}

func (b bare) enqueue(text string) error {
	item := new(clusterpb.QueueItem)
	b.must(prototext.Unmarshal([]byte(text), item))
	return b.call("Enqueue", &clusterpb.EnqueueRequest{ContextId: 1, Queue: []*clusterpb.QueueItem{item}})
}

// garbage is sent as it is.
type garbage []byte

func (g garbage) MarshalWire() (mem.BufferSlice, error) {
	return mem.BufferSlice{mem.SliceBuffer(g)}, nil
}

func TestAMalformedRequestFailsAlone(t *testing.T) {
	b := newBare(t)
	const one = `op_inputs { tensor { dtype: DT_FLOAT float_val: 1 } } attrs { key: "T" value { type: DT_FLOAT } }`
	for text, code := range map[string]status.Code{
		``:                                       status.Unimplemented,
		`operation {}`:                           status.NotFound,
		`operation { name: "Neg" }`:              status.InvalidArgument,
		`operation { name: "_Send" }`:            status.InvalidArgument,
		`handle_to_decref {}`:                    status.InvalidArgument,
		`register_function {}`:                   status.InvalidArgument,
		`remove_function {}`:                     status.InvalidArgument,
		`send_tensor { tensors {} }`:             status.InvalidArgument,
		`operation { name: "Neg" op_inputs {} }`: status.InvalidArgument,
		`operation { name: "Neg" op_inputs { remote_handle { op_id: 9 } } }`:                     status.InvalidArgument,
		`operation { name: "Neg" device: "/job:other" ` + one + ` }`:                             status.InvalidArgument,
		`operation { name: "Neg" ` + one + one + ` }`:                                            status.InvalidArgument,
		`operation { name: "absent" is_component_function: true }`:                               status.NotFound,
		`register_function { function_def { signature { name: "f" } } library { function {} } }`: status.InvalidArgument,
		`send_tensor { tensors { dtype: DT_FLOAT tensor_content: "abc" } }`:                      status.InvalidArgument,
		`send_tensor { tensors { dtype: DT_RESOURCE tensor_content: "\377" } }`:                  status.InvalidArgument,
		`send_tensor { tensors { dtype: DT_VARIANT tensor_content: "\002\377\377" } }`:           status.InvalidArgument,
		`send_tensor { tensors { dtype: DT_FLOAT
			tensor_shape { dim { size: 1125899906842624 } } } }`: status.ResourceExhausted,
	} {
		if err := b.enqueue(text); status.CodeOf(err) != code {
			t.Errorf("%s: got %v (%v), want %v", text, status.CodeOf(err), err, code)
		}
	}
	for _, method := range []string{"Enqueue", "CreateContext", "RunComponentFunction", "KeepAlive"} {
		b.fails(b.peer.Call(t.Context(), wire.EagerService, method, garbage("\x0a\x7fcut short"), new(clusterpb.Empty)),
			status.Internal, "unmarshal")
	}
	b.fails(b.call("RunComponentFunction", &clusterpb.RunComponentFunctionRequest{ContextId: 1}), status.InvalidArgument,
		"no operation")
	b.fails(b.call("CreateContext", &clusterpb.CreateContextRequest{}), status.InvalidArgument, "meant for")
	b.must(b.enqueue(`operation { name: "Neg" id: -1 ` + one + ` }`))
}

func TestViewsGuardAContext(t *testing.T) {
	b := newBare(t)
	b.fails(b.call("CreateContext", &clusterpb.CreateContextRequest{
		ServerDef: workerDef(0), ContextId: 1, ContextViewId: 4,
	}), status.InvalidArgument, "view 5")
	b.fails(b.call("UpdateContext", &clusterpb.UpdateContextRequest{ContextId: 1, ContextViewId: 7}),
		status.InvalidArgument, "view 5")
	b.must(b.call("UpdateContext", &clusterpb.UpdateContextRequest{ContextId: 1, ContextViewId: 6}))
	for view, want := range []status.Code{status.OK, status.Aborted, status.Aborted} {
		b.must(b.call("CloseContext", &clusterpb.CloseContextRequest{ContextId: 1, ContextViewId: uint64(5 + view)}))
		b.fails(b.call("KeepAlive", &clusterpb.KeepAliveRequest{ContextId: 1}), want, "")
	}
}

func TestRecvTensorChecksItsKey(t *testing.T) {
	b := newBare(t)
	own := status.Must(b.peer.Status(t.Context()))[0].Incarnation
	b.must(b.enqueue(`cleanup_function { step_id: 8 }`))
	for key, code := range map[rendezvous.Key]status.Code{
		{Source: on(0), Target: here, Name: "x", Incarnation: own}:     status.Aborted,
		{Source: on(0), Target: here, Name: "x", Incarnation: own + 1}: status.Aborted,
		{Source: on(1), Target: here, Name: "x", Incarnation: own}:     status.InvalidArgument,
		{Source: "CPU:0", Target: here, Name: "x", Incarnation: own}:   status.InvalidArgument,
	} {
		_, err := b.peer.RecvTensor(nil, wire.Home{}, 8, key)
		b.fails(err, code, "")
	}
}

// runParts runs functions without inputs as the parts of one, and returns their results.
func (b bare) runParts(parts ...*tfpb.FunctionDef) (results []float32) {
	replies, errs := make([]clusterpb.RunComponentFunctionResponse, len(parts)), make([]error, len(parts))
	var calls sync.WaitGroup
	for i, part := range parts {
		item := &clusterpb.QueueItem{
			RegisterFunction: &clusterpb.RegisterFunctionOp{FunctionDef: part, IsComponentFunction: true},
		}
		b.must(b.call("Enqueue", &clusterpb.EnqueueRequest{ContextId: 1, Queue: []*clusterpb.QueueItem{item}}))
		operation := &clusterpb.Operation{
			Id: -1, Name: part.Signature.Name, FuncStepId: 9, IsFunction: true, IsComponentFunction: true,
		}
		calls.Go(func() {
			request := &clusterpb.RunComponentFunctionRequest{ContextId: 1, Operation: operation}
			errs[i] = b.peer.Call(b.t.Context(), wire.EagerService, "RunComponentFunction", request, &replies[i])
		})
	}
	calls.Wait()
	for i := range replies {
		b.must(errs[i])
		for _, message := range replies[i].Tensor {
			result := status.Must(tensor.FromProto(message))
			results = append(results, tensor.Data[float32](result)...)
			result.Release()
		}
	}
	return results
}

// TensorFlow gives each part of a loop a copy of its control. The second part here receives before it sends, in the
// order of its nodes, what the first sends only after it has received.
func TestThePartsOfALoopWaitInAnyOrder(t *testing.T) {
	b, frame := newBare(t), attrs{"frame_name": "while"}
	edge := func(name string) attrs {
		return attrs{"tensor_name": name, "send_device": on(0), "recv_device": on(0), "send_device_incarnation": 1}
	}
	recv := func(name, inputs string, dtype tensor.DType) *tfpb.NodeDef {
		return node("recv_"+name, "_Recv", inputs, "", edge(name), attrs{"tensor_type": dtype})
	}
	ofBool := attrs{"T": tensor.Bool}
	first := function("first", "", "exit:output:0", constant("start", "", 2),
		node("enter", "Enter", "start:output:0", "", frame),
		node("merge", "Merge", "enter:output:0 next:output:0", "", attrs{"N": 2}), constant("limit", "^merge", 100),
		node("less", "Less", "merge:output:0 limit:output:0", ""),
		node("send_more", "_Send", "less:z:0", "", edge("more"), ofBool),
		node("switch", "Switch", "merge:output:0 less:z:0", ""), node("exit", "Exit", "switch:output_false:0", ""),
		node("send_x", "_Send", "switch:output_true:0", "", edge("x")), recv("y", "^merge", tensor.Float32),
		node("send_z", "_Send", "recv_y:tensor:0", "", edge("z")), recv("w", "^merge", tensor.Float32),
		node("next", "NextIteration", "recv_w:tensor:0", ""))
	second := function("second", "", "", constant("start", "", 0), node("enter", "Enter", "start:output:0", "", frame),
		node("merge", "Merge", "enter:output:0 next:output:0", "", attrs{"N": 2}), recv("more", "^merge", tensor.Bool),
		node("switch", "Switch", "merge:output:0 recv_more:tensor:0", ""),
		node("next", "NextIteration", "switch:output_true:0", ""),
		recv("z", "^merge", tensor.Float32), node("double", "AddV2", "recv_z:tensor:0 recv_z:tensor:0", ""),
		node("send_w", "_Send", "double:z:0", "", edge("w")),
		recv("x", "^merge", tensor.Float32), node("square", "Square", "recv_x:tensor:0", ""),
		node("send_y", "_Send", "square:y:0", "", edge("y")))
	if got := b.runParts(first, second); !slices.Equal(got, []float32{128}) {
		t.Fatalf("got %v, want 128", got)
	}
}

func TestPrivateOpsRun(t *testing.T) {
	b := newBare(t)
	value := func(name string, t *tensor.Tensor) *tfpb.NodeDef {
		defer t.Release()
		return node(name, "Const", "", "", attrs{"dtype": t.DType(), "value": status.Must(t.Proto())})
	}
	plain := attrs{"strides": []int{1, 1, 1, 1}, "padding": "VALID"}
	window := attrs{"ksize": []int{1, 1, 2, 1}}
	fused := func(names ...string) attrs { return attrs{"fused_ops": names, "num_args": 1} }
	for i, c := range []struct {
		result string
		node   *tfpb.NodeDef
		want   []float32
	}{
		{"output", node("n", "_MklNativeConv2D", "x:output:0 w:output:0", "", plain), []float32{-3, 9}},
		{"output", node("n", "_MklNativeConv2DWithBias", "x:output:0 w:output:0 b:output:0", "", plain), []float32{-2, 10}},
		{"output", node("n", "_MklNativePadWithFusedConv2D", "x:output:0 w:output:0 b:output:0 pads:output:0", "", plain,
			fused("BiasAdd", "Relu")), []float32{1, 0, 10}},
		{"output", node("n", "_MklNativePadWithFusedConv2D", "x:output:0 w:output:0 b:output:0 pads:output:0", "", plain,
			fused("BiasAdd", "Mish")), []float32{0.8651, -0.2525, 10}},
		{"bias_grad", node("n", "_MklNativeConv2DBackpropFilterWithBias", "x:output:0 size:output:0 x:output:0", "", plain),
			[]float32{2}},
		{
			"output",
			node("n", "_MklNativeMaxPoolGrad", "x:output:0 pool:output:0 w:output:0 pool:workspace:0", "", plain, window),
			[]float32{0, 3},
		},
		{"output", node("n", "_MklFusedBatchMatMulV2", "x:output:0 w:output:0 w:output:0", "", fused("Mul")),
			[]float32{-9, 27}},
		{"y", node("n", "_MklFusedInstanceNorm", "x:output:0 w:output:0 b:output:0", "",
			attrs{"reduction_axes": []int{1, 2}, "epsilon": float32(0), "fused_ops": []string{"Relu"}}), []float32{0, 4}},
		{"y", node("n", "_MklLayerNorm", "x:output:0 b:output:0 b:output:0", ""), []float32{1, 1}},
		{"y", node("n", "_UnaryOpsComposition", "x:output:0", "", attrs{"op_names": []string{"Neg", "Relu", "Square"}}),
			[]float32{1, 0}},
		{"activations", node("n", "_MklSwish", "big:output:0", ""), []float32{0, 200}},
		{"activations", node("n", "_MklFusedMish", "big:output:0", ""), []float32{0, 200}},
	} {
		got := b.runParts(function(fmt.Sprint("f", i), "", "n:"+c.result+":0", c.node,
			value("x", tensor.Of[float32](tensor.Shape{1, 1, 2, 1}, -1, 3)),
			value("w", tensor.Of[float32](tensor.Shape{1, 1, 1, 1}, 3)),
			value("b", tensor.Vector[float32](1)), value("big", tensor.Vector[float32](0, 200)),
			value("size", tensor.Vector[int32](1, 1, 1, 1)),
			value("pads", tensor.Of[int32](tensor.Shape{4, 2}, 0, 0, 0, 0, 1, 0, 0, 0)),
			node("pool", "_MklNativeMaxPool", "x:output:0", "", plain, window)))
		if !slices.EqualFunc(got, c.want, func(a, b float32) bool { return max(a-b, b-a) < 1e-4 }) {
			t.Errorf("%s gave %v, want %v", c.node.Op, got, c.want)
		}
	}
}
