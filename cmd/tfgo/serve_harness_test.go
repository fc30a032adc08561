package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"libtfgo/proto/servingpb"
	"libtfgo/runtime/base/status"
)

// served is tfgo serve, running in the test's process on free ports.
type served struct {
	t          *testing.T
	REST, GRPC string
	client     *http.Client
	connection *grpc.ClientConn
	prediction servingpb.PredictionServiceClient
	// interrupt is SIGTERM, and wait returns the exit code.
	interrupt func()
	wait      func() int
}

// startServing runs the command with more words, until the test ends.
func startServing(t *testing.T, words string) *served {
	t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	printed, out := io.Pipe()
	var log strings.Builder
	code := make(chan int, 1)
	go func() {
		defer out.Close()
		code <- execute(ctx, strings.Fields("serve --json --port=auto --rest_api_port=auto "+words), nil, out, &log)
	}()
	s := &served{t: t, interrupt: cancel, wait: sync.OnceValue(func() int { return <-code })}
	if err := json.NewDecoder(printed).Decode(s); err != nil {
		t.Fatalf("the server has ended with %d: %s", s.wait(), &log)
	}
	s.client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}
	s.connection = status.Must(grpc.NewClient(s.GRPC, grpc.WithTransportCredentials(insecure.NewCredentials())))
	s.prediction = servingpb.NewPredictionServiceClient(s.connection)
	t.Cleanup(func() {
		s.client.CloseIdleConnections()
		s.connection.Close()
		cancel()
		if s.wait() != 0 {
			t.Errorf("the server has ended with %d: %s", s.wait(), &log)
		}
	})
	return s
}

// send returns the status and the body of a reply as one text, or the error.
func (s *served) send(request *http.Request) string {
	reply, err := s.client.Do(request)
	if err != nil {
		return err.Error()
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(reply.StatusCode, " ", strings.Join(strings.Fields(string(body)), " "))
}

// request is GET if the body is empty. A path without a slash in front is that of a model.
func (s *served) request(path, body string) *http.Request {
	if path[0] != '/' {
		path = "/v1/models/" + path
	}
	verb := map[bool]string{true: http.MethodGet, false: http.MethodPost}[body == ""]
	return status.Must(http.NewRequest(verb, "http://"+s.REST+path, strings.NewReader(body)))
}

func (s *served) ask(path, body string) string { return s.send(s.request(path, body)) }

func (s *served) metrics() string { return s.ask("/monitoring/prometheus/metrics", "") }

// exchange is a request, and a part of its reply as says takes it.
type exchange struct{ path, body, want string }

func (s *served) check(exchanges ...exchange) {
	s.t.Helper()
	for _, e := range exchanges {
		if got := s.ask(e.path, e.body); !says(got, e.want) {
			s.t.Errorf("%s with %.200s\ngave %.1000s\nwant %s", e.path, e.body, got, e.want)
		}
	}
}

func parsed[M proto.Message](message M, text string) M {
	status.Check(prototext.Unmarshal([]byte(text), message))
	return message
}

// at returns a model in another folder than m.
func (f files) at(folder string) files {
	moved := files{}
	for path, contents := range f {
		moved[folder+strings.TrimPrefix(path, "m")] = contents
	}
	return moved
}

func constant(name, dtype, sizes, values string) string {
	return node(name, "Const", typed("dtype", dtype)+fmt.Sprintf(
		`attr {key: "value" value {tensor {dtype: DT_%s tensor_shape %s %s}}}`,
		strings.ToUpper(dtype), shapeProto(sizes), values))
}

func savedModel(nodes string, signatures ...string) files {
	return files{"m/saved_model.pbtxt": metaGraph(`"serve"`, nodes, strings.Join(signatures, ""))}
}

// adder gives y = x + n, for a tensor or for the feature x of examples. Its classes are named by the feature "tag".
func adder(n int) files {
	nodes := placeholder("x", "float", "-1,1") + placeholder("examples", "string", "-1") +
		constant("n", "float", "", fmt.Sprint("float_val: ", n)) + node("y", "AddV2", typed("T", "float"), "x", "n") +
		constant("names", "string", "0", "") + constant("xKey", "string", "", `string_val: "x"`) +
		constant("tagKey", "string", "", `string_val: "tag"`) + constant("noX", "float", "0", "") +
		constant("noTag", "string", "1", `string_val: "none"`) +
		node("parse", "ParseExample", `attr {key: "Nsparse" value {i: 0}} attr {key: "Ndense" value {i: 2}}
			attr {key: "sparse_types" value {list {}}} attr {key: "Tdense" value {list {type: [DT_FLOAT, DT_STRING]}}}
			attr {key: "dense_shapes" value {list {shape {dim {size: 1}} shape {dim {size: 1}}}}}`,
			"examples", "names", "xKey", "tagKey", "noX", "noTag") +
		node("score", "AddV2", typed("T", "float"), "parse", "n")
	examples := port("inputs", "inputs", "examples:0", "string", "-1")
	return savedModel(nodes,
		signature("serving_default", port("inputs", "x", "x:0", "float", "-1,1")+port("outputs", "y", "y:0", "float",
			"-1,1")),
		signature("number", examples+port("outputs", "outputs", "score:0", "float", "-1,1")),
		signature("word", examples+port("outputs", "outputs", "parse:1", "string", "-1,1")),
		signature("classes", examples+port("outputs", "scores", "score:0", "float", "-1,1")+
			port("outputs", "classes", "parse:1", "string", "-1,1")))
}

// gate has requests that stay under way. The default signature says that it has arrived, and then waits for a number.
// The signature "arrival" waits for one of those, and "open" gives one of them its number.
func gate() files {
	const types, components = `attr {key: "component_types" value {list {type: DT_FLOAT}}}`,
		`attr {key: "Tcomponents" value {list {type: DT_FLOAT}}}`
	nodes := placeholder("x", "float", "*") + node("arrived", "FIFOQueueV2", types) +
		node("numbers", "FIFOQueueV2", types) +
		node("arrive", "QueueEnqueueV2", components, "arrived", "x") +
		node("wait", "QueueDequeueV2", types, "numbers", "^arrive") +
		node("arrival", "QueueDequeueV2", types, "arrived") +
		node("give", "QueueEnqueueV2", components, "numbers", "x") +
		node("open", "Identity", typed("T", "float"), "x", "^give")
	x := port("inputs", "x", "x:0", "float", "*")
	return savedModel(nodes, signature("serving_default", x+port("outputs", "y", "wait:0", "float", "*")),
		signature("arrival", x+port("outputs", "y", "arrival:0", "float", "*")),
		signature("open", x+port("outputs", "y", "open:0", "float", "*")))
}

// awaitArrival returns once one more request waits in a gate.
func (s *served) awaitArrival(name string) {
	s.t.Helper()
	s.check(exchange{name + ":predict", `{"signature_name": "arrival", "inputs": 0}`, "200 "})
}
