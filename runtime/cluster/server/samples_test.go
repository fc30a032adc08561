package server

import (
	"fmt"
	"strings"
)

// The requests from which FuzzRequests starts, in text form.

const (
	ownCPU  = "/job:w/replica:0/task:0/device:CPU:0"
	nextCPU = "/job:w/replica:0/task:0/device:CPU:1"
	peerCPU = "/job:w/replica:0/task:1/device:CPU:0"

	ownDef = `cluster { job { name: "w" tasks { key: 0 value: "127.0.0.1:0" } tasks { key: 1 value: "peer.invalid:1" } } }
		job_name: "w" protocol: "grpc" default_session_config { device_count { key: "CPU" value: 2 } } `
	members = `server_def { ` + ownDef + `}
		cluster_device_attributes { name: "` + peerCPU + `" device_type: "CPU" incarnation: 2 } `
	createContext = members + `context_id: 1 keep_alive_secs: 600`

	one     = `op_inputs { tensor { dtype: DT_FLOAT float_val: 1 } } `
	ofFloat = `attrs { key: "T" value { type: DT_FLOAT } } `
	ofDType = `attrs { key: "dtype" value { type: DT_FLOAT } } `
)

// furnishContext leaves a vector as op 1, and a variable as op 2.
var furnishContext = queue(`send_tensor { op_id: 1 tensors { dtype: DT_FLOAT tensor_shape { dim { size: 2 } }
	tensor_content: "\0\0\200?\0\0\0@" } }`,
	`operation { id: 2 name: "VarHandleOp" `+ofDType+`attrs { key: "shape" value { shape {} } }
		attrs { key: "shared_name" value { s: "v" } } }`,
	`operation { id: 3 name: "AssignVariableOp" `+ofDType+handle(2, ownCPU)+one+`}`).text

type sampleCall struct{ method, text string }

func queue(items ...string) sampleCall {
	return sampleCall{"Enqueue", "context_id: 1 queue { " + strings.Join(items, " } queue { ") + " }"}
}

func streamed(items ...string) sampleCall {
	return sampleCall{"StreamingEnqueue", queue(items...).text}
}

func handle(id int, on string) string {
	return fmt.Sprintf(`op_inputs { remote_handle { op_id: %d device: %q dtype: DT_FLOAT } } `, id, on)
}

func integer(value int) string {
	return fmt.Sprintf(`op_inputs { tensor { dtype: DT_INT32 int_val: %d } } `, value)
}

// edge returns the attributes of a _Send or a _Recv, in a field of the given name.
func edge(field, typeAttr, from, to string) string {
	return fmt.Sprintf(`%[1]s { key: %[2]q value { type: DT_FLOAT } } %[1]s { key: "tensor_name" value { s: "e" } }
		%[1]s { key: "send_device" value { s: %[3]q } }
		%[1]s { key: "recv_device" value { s: %[4]q } } %[1]s { key: "send_device_incarnation" value { i: 1 } } `,
		field, typeAttr, from, to)
}

func floatNode(name, opName, inputs, more string) string {
	return fmt.Sprintf(`node_def { name: %q op: %q input: [%s] attr { key: "T" value { type: DT_FLOAT } } %s } `,
		name, opName, inputs, more)
}

func register(more, result string, nodes ...string) string {
	return fmt.Sprintf(`register_function { %s function_def { signature { name: "f" input_arg { name: "x" type: DT_FLOAT }
		output_arg { name: "y" type: DT_FLOAT } }
		%s ret { key: "y" value: %q } } }`, more, strings.Join(nodes, ""), result)
}

const isPart = "is_component_function: true"

func runPart(id int) sampleCall {
	return sampleCall{"RunComponentFunction", fmt.Sprintf(`context_id: 1 output_num: 3 operation { id: %d name: "f"
		func_step_id: 9 is_function: true %s %s }`, id, isPart, one)}
}

func callOf(input string) string {
	return `operation { id: 7 name: "f" is_function: true ` + input + `}`
}

// samples are pairs of calls. The first succeeds, and so does the second unless fails has words of its error.
var samples = []struct {
	first, second sampleCall
	fails         string
}{
	{first: streamed(`operation { id: 4 name: "AddV2"
		device: "` + nextCPU + `" ` + ofFloat + handle(1, ownCPU) + one + `}`),
		second: queue(`handle_to_decref { op_id: 4 }`, `sync_remote_executor_for_stream {}`,
			`cleanup_function { step_id: 9 }`)},
	{first: queue(`operation { id: -1 name: "Identity"
		attrs { key: "T" value { type: DT_RESOURCE } } ` + handle(2, ownCPU) + `}`),
		second: queue(`operation { id: -1 name: "ReadVariableOp" ` + ofDType +
			`op_inputs { tensor { dtype: DT_RESOURCE resource_handle_val: "\n\6/cpu:0\32\1v" } } }`)},
	{first: queue(`send_tensor { op_id: 4 device_name: "/cpu:1"
		tensors { dtype: DT_STRING tensor_shape { dim { size: 2 } } tensor_content: "\1\2abc" }
			tensors { dtype: DT_RESOURCE tensor_content: "\t\n\7/task:1" } }`),
		second: queue(`operation { id: -1 name: "TensorListFromTensor" attrs { key: "element_dtype" value { type: DT_FLOAT } }
			attrs { key: "shape_type" value { type: DT_INT32 } } ` + handle(1, ownCPU) + integer(-1) + `}`)},
	{first: streamed(`send_tensor { op_id: 4 tensors { dtype: DT_INT16 tensor_shape { dim { size: 16384 } }
		tensor_content: "` + strings.Repeat("ab", 16384) + `" } }`),
		second: queue(`send_tensor { op_id: 5 tensors { dtype: DT_VARIANT tensor_content: "\3\n\1x" } }`), fails: "variant"},
	{first: streamed(`operation { id: 4 name: "_Send" ` + edge("attrs", "T", ownCPU, peerCPU) + handle(1, ownCPU) + `}`),
		second: sampleCall{"RecvTensor", `step_id: 1 rendezvous_key: "` + ownCPU + `;1;` + peerCPU + `;e;0:0"`}},
	{
		first:  sampleCall{"GetStatus", ``},
		second: queue(`operation { id: 4 name: "_Recv" ` + edge("attrs", "tensor_type", peerCPU, ownCPU) + `}`),
		fails:  errSealed.Error(),
	},
	{first: queue(register("", "b:y:0", floatNode("a", "Neg", `"x"`, `device: "/cpu:1"`),
		floatNode("b", "_UnaryOpsComposition", `"a:y:0"`, `attr { key: "op_names" value { list { s: "Abs" s: "Neg" } } }`))),
		second: streamed(callOf(handle(1, ownCPU)), `remove_function { function_name: "f" }`)},
	{first: queue(register("", "b:y:0", floatNode("a", "Neg", `"x"`, `device: "/task:1"`),
		floatNode("b", "Neg", `"x", "^a"`, ""))),
		second: queue(callOf(handle(8, peerCPU))), fails: errSealed.Error()},
	{first: queue(register(isPart, "r:tensor:0", `node_def { name: "s" op: "_Send"
		input: "x" `+edge("attr", "T", ownCPU, nextCPU)+`}`,
		`node_def { name: "r" op: "_Recv" `+edge("attr", "tensor_type", ownCPU, nextCPU)+`}`)), second: runPart(7)},
	{first: queue(register(isPart, "exit:output:0", floatNode("enter", "Enter", `"x"`, `attr { key: "frame_name"
		value { s: "loop" } }`),
		floatNode("merge", "Merge", `"enter:output:0", "next:output:0"`, `attr { key: "N" value { i: 2 } }`),
		floatNode("more", "IsFinite", `"merge:output:0"`, ""),
		floatNode("switch", "Switch", `"merge:output:0", "more:y:0"`, ""),
		floatNode("grow", "Exp", `"switch:output_true:0"`, ""),
		floatNode("next", "NextIteration", `"grow:y:0"`, ""), floatNode("exit", "Exit", `"switch:output_false:0"`, ""))),
		second: runPart(-1)},
	{first: queue(register(`library { function { signature { name: "g" input_arg { name: "x" type: DT_FLOAT }
		output_arg { name: "y" type: DT_FLOAT } } ret { key: "y" value: "x" } } }`,
		"call:output:0",
		`node_def { name: "call" op: "PartitionedCall" input: "x" attr { key: "f" value { func { name: "g" } } }
			attr { key: "Tin" value { list { type: DT_FLOAT } } } attr { key: "Tout" value { list { type: DT_FLOAT } } } }`)),
		second: queue(callOf(one))},
	{
		first:  sampleCall{"UpdateContext", members + `context_id: 1 context_view_id: 1`},
		second: sampleCall{"KeepAlive", `context_id: 1`},
	},
	{
		first:  sampleCall{"CreateContext", members + `context_id: 2 clear_existing_contexts: true`},
		second: sampleCall{"CloseContext", `context_id: 2`},
	},
	{first: sampleCall{"WaitQueueDone", `context_id: 1`},
		second: queue(`operation { id: 4 name: "CollectiveGatherV2" ` + ofFloat +
			handle(1, ownCPU) + integer(1) + integer(3) + integer(5) + `}`)},
	{first: sampleCall{
		"CompleteGroup",
		`group_key: 3 group_size: 1 device_type: "CPU" device_attributes { name: "` + peerCPU + `" incarnation: 2 }`,
	},
		second: sampleCall{
			"CompleteInstance",
			`group_key: 3 group_size: 1 instance_key: 5 type: 1 data_type: DT_FLOAT shape { dim { size: 2 } }
				is_source: true device: "` + peerCPU + `"`,
		}},
	{first: sampleCall{
		"RecvBuf",
		`step_id: 4 buf_rendezvous_key: "posted" num_bytes: 8 request_id: 6 src_incarnation: 1 src_device: "` + ownCPU + `"`,
	},
		second: sampleCall{"Monitor", `monitoring_level: 2 timestamp: true`}},
	{
		first:  sampleCall{"Profile", `session_id: "run" host_name: "host:1" max_events: 9 opts { duration_ms: 1 }`},
		second: sampleCall{"Terminate", `session_id: "run"`},
	},
}
