package main

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"libtfgo/proto/servingpb"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
)

// call makes an RPC of either service, and returns its reply, empty if there is an error.
func (s *served) call(method, request string, options ...grpc.CallOption) (proto.Message, error) {
	services := servingpb.File_serving_api_proto.Services()
	name := protoreflect.Name(method)
	described := services.ByName("PredictionService").Methods().ByName(name)
	if described == nil {
		described = services.ByName("ModelService").Methods().ByName(name)
	}
	empty := func(message protoreflect.MessageDescriptor) proto.Message {
		return status.Must(protoregistry.GlobalTypes.FindMessageByName(message.FullName())).New().Interface()
	}
	reply, path := empty(described.Output()), fmt.Sprintf("/%s/%s", described.Parent().FullName(), method)
	return reply, s.connection.Invoke(s.t.Context(), path, parsed(empty(described.Input()), request), reply, options...)
}

func tensorField(field, name, dtype, sizes, values string) string {
	return fmt.Sprintf("%s {key: %q value {dtype: DT_%s tensor_shape %s %s}} ", field, name, dtype, shapeProto(sizes),
		values)
}

func modelSpec(rest string) string { return `model_spec {name: "m" ` + rest + `} ` }

func TestServeAnswersEachRPC(t *testing.T) {
	inFolder(t, adder(2))
	s := startServing(t, "m --max-request-bytes=2000")
	x := func(sizes, values string) string { return tensorField("inputs", "x", "FLOAT", sizes, values) }
	named := func(signature string) string {
		return modelSpec(`version {value: 1} signature_name: "` + signature + `"`)
	}
	y := named("serving_default") + tensorField("outputs", "y", "FLOAT", "2,1", "float_val: [3, 3]")
	const example = `{features {feature {key: "x" value {float_list {value: 1}}}}}`
	const input = `input {example_list {examples ` + example + `}}`
	const classes, numbers = `{classifications {classes {label: "none" score: 3}}}`, `{regressions {value: 3}}`
	task := func(signature, method string) string {
		return `tasks {` + named(signature) + `method_name: "tensorflow/serving/` + method + `"} `
	}
	for _, c := range []struct{ method, request, reply string }{
		{"Predict", modelSpec("") + x("2,1", "float_val: [1, 1]"), y},
		{"Predict", modelSpec("") + x("2,1", "float_val: 1") + `output_filter: "y"`, y},
		{"Predict", named("") + x("2,1", `tensor_content: "\0\0\x80\x3f\0\0\x80\x3f"`), y},
		{"Classify", named("classes") + input, named("classes") + "result " + classes},
		{"Regress", named("number") + `input {example_list_with_context {examples {} context ` + example + `}}`,
			named("number") + "result " + numbers},
		{"MultiInference", task("number", "regress") + task("classes", "classify") + input, "results {" + named("number") +
			"regression_result " + numbers + "} results {" + named("classes") + "classification_result " + classes + "}"},
		{"GetModelStatus", modelSpec(""), `model_version_status {version: 1 state: AVAILABLE status {}}`},
	} {
		reply, err := s.call(c.method, c.request, grpc.UseCompressor("gzip"))
		if err != nil || !proto.Equal(reply, parsed(proto.Clone(reply), c.reply)) {
			t.Errorf("%s with %s\ngave %v and %v\nwant %s", c.method, c.request, reply, err, c.reply)
		}
	}
	for _, c := range []struct{ method, request, want string }{
		{"Predict", "", "InvalidArgument…names no model; the models are: m"},
		{"Predict", modelSpec("version {value: 0}"), "NotFound…Specific(m, 0)"},
		{"Predict", named("other"), `FailedPrecondition…no signature "other"`},
		{"Predict", named(""), `InvalidArgument…"x" is missing; the model takes "x" (float32 [?, 1])`},
		{"Predict", named("") + x("1,1", "") + `output_filter: "n:0"`,
			`InvalidArgument…no output "n:0"; the model gives "y"`},
		{"Predict", named("") + tensorField("inputs", "x", "DOUBLE", "1,1", ""), `InvalidArgument…of the type float64`},
		{"Predict", named("") + x("1,1", "float_val: [1, 2]"), `InvalidArgument…"x"…2 values…shape [1, 1]`},
		{"Predict", named("") + x("1,1", `tensor_content: "abc"`), `InvalidArgument…"x"…3 bytes`},
		{"Predict", named("") + x("-1,1", ""), `InvalidArgument…"x"…fully known`},
		{"Predict", named("") + x("1000000000,1", "float_val: 1"), "ResourceExhausted…--max-request-bytes is 2000"},
		{"Predict", named("") + x("1,1", fmt.Sprintf(`tensor_content: "%2001d"`, 0)), "ResourceExhausted…2000"},
		{"Classify", named("classes"), "InvalidArgument…no example"},
		{"MultiInference", input, "InvalidArgument…no tasks"},
		{"MultiInference", task("number", "predict") + input, "Unimplemented…must be"},
		{"MultiInference", task("number", "regress") + task("number", "regress") + input, "InvalidArgument…two tasks"},
		{"GetModelMetadata", modelSpec("") + `metadata_field: "size"`, `InvalidArgument…no metadata_field "size"`},
		{"GetModelStatus", `model_spec {name: "n"}`, "NotFound"},
	} {
		if _, err := s.call(c.method, c.request); err == nil || !says(err.Error(), c.want) {
			t.Errorf("%s with %.300s\ngave %v\nwant %s", c.method, c.request, err, c.want)
		}
	}
	reply := status.Must(s.call("GetModelMetadata", modelSpec("")+`metadata_field: "signature_def"`))
	signatures := new(servingpb.SignatureDefMap)
	status.Check(reply.(*servingpb.GetModelMetadataResponse).Metadata["signature_def"].UnmarshalTo(signatures))
	if got := signatures.SignatureDef["serving_default"].GetInputs()["x"].GetName(); got != "x:0" {
		t.Errorf("the metadata are %v", signatures)
	}
}

func TestServeRepliesInTheListOfEachDtypeAndFilters(t *testing.T) {
	lists := map[string]string{
		"DOUBLE": "double_val: [1e300, 2]", "INT8": "int_val: [-128, 1]", "UINT16": "int_val: [65535, 1]",
		"QUINT8": "int_val: [255, 1]", "INT32": "int_val: [-2147483648, 1]", "INT64": "int64_val: [-9007199254740993, 1]",
		"UINT32": "uint32_val: [4294967295, 1]", "UINT64": "uint64_val: [18446744073709551615, 1]",
		"BOOL": "bool_val: [true, false]", "HALF": "half_val: [48128, 1]", "BFLOAT16": "half_val: [49024, 1]",
		"COMPLEX64": "scomplex_val: [1, 2, 3, 4]", "COMPLEX128": "dcomplex_val: [1, 2, 3, 4]",
		"STRING": `string_val: ["\xff", ""]`, "FLOAT8_E5M2": `float8_val: "ab"`,
	}
	var inputs []string
	request := modelSpec("")
	for dtype, values := range lists {
		inputs = append(inputs, dtype+" "+dtype+" -1")
		request += tensorField("inputs", dtype, dtype, "2", values)
	}
	inFolder(t, echo(inputs...))
	s := startServing(t, "m")
	for _, filter := range [][]string{nil, {"HALF"}, {"INT8", "BOOL", "INT8"}} {
		sent := parsed(new(servingpb.PredictRequest), request)
		sent.OutputFilter = filter
		reply, err := s.prediction.Predict(t.Context(), sent)
		want := maps.Clone(sent.Inputs)
		maps.DeleteFunc(want, func(name string, _ *tfpb.TensorProto) bool {
			return filter != nil && !slices.Contains(filter, name)
		})
		if err != nil || !maps.EqualFunc(reply.Outputs, want,
			func(a, b *tfpb.TensorProto) bool { return proto.Equal(a, b) }) {
			t.Errorf("with the filter %q the reply is %v and %v, want %v", filter, reply, err, want)
		}
	}
}

func TestServeHasHealthAndReflectionThatEndWithIt(t *testing.T) {
	inFolder(t, adder(2))
	s := startServing(t, "m")
	health := status.Must(grpc_health_v1.NewHealthClient(s.connection).Watch(t.Context(),
		&grpc_health_v1.HealthCheckRequest{Service: "tensorflow.serving.PredictionService"}))
	if state, err := health.Recv(); state.GetStatus() != grpc_health_v1.HealthCheckResponse_SERVING {
		t.Errorf("the health is %v, %v", state, err)
	}
	mirror := status.Must(grpc_reflection_v1.NewServerReflectionClient(s.connection).ServerReflectionInfo(t.Context()))
	status.Check(mirror.Send(parsed(new(grpc_reflection_v1.ServerReflectionRequest),
		`file_containing_symbol: "tensorflow.serving.PredictionService.Predict"`)))
	if reply, err := mirror.Recv(); len(reply.GetFileDescriptorResponse().GetFileDescriptorProto()) < 5 {
		t.Errorf("reflection gave %v, %v", reply, err)
	}
	s.interrupt()
	if _, err := mirror.Recv(); err == nil || !says(err.Error(), "Unavailable…the server is stopping") {
		t.Errorf("the open stream ended with %v", err)
	}
}
