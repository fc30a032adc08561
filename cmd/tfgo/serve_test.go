package main

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	rpcstatus "google.golang.org/grpc/status"

	"libtfgo/internal/limits"
	"libtfgo/proto/servingpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/cluster/clustertest"
	"libtfgo/runtime/cluster/wire"
)

func TestServeRefusesBadSettings(t *testing.T) {
	taken := status.Must(net.Listen("tcp", "127.0.0.1:0"))
	defer taken.Close()
	const serve = "serve --port=auto --rest_api_port=auto "
	config := func(entries string) files { return files{"c": "model_config_list {" + entries + "}"} }
	const configured, batched = serve + "--model_config_file=c", serve + "m --enable_batching --batching_parameters_file=c"
	checkAll(t, adder(2), []trial{
		{line: "serve", code: 2, err: "needs the path of a model, --model_base_path or --model_config_file"},
		{line: "serve m --model_base_path=m", code: 2, err: "only one of"},
		{line: "serve m --port=localhost:1", code: 2, err: "a host goes in --address"},
		{line: "serve --model_base_path=m --port=0", code: 2, err: "--port is 0, and there is no --rest_api_port"},
		{line: fmt.Sprint(serve, "m --port=", taken.Addr().(*net.TCPAddr).Port), code: 1, err: "--port: …already in use"},
		{line: serve + "m --tls-cert=c", code: 1, err: "TLS needs all of"},
		{line: serve + "--model_base_path=absent", code: 1, err: `no model at "absent"`},
		{line: serve + "samples", code: 1, err: "without saved_model.pb"},
		{line: serve + "--model_base_path=samples --file_system_poll_wait_seconds=0", code: 1, err: "has no version"},
		{line: serve + "v", files: files{"v/3/saved_model.pb": "\x12\x7f"}, code: 1, err: "version 3…damaged or cut off"},
		{line: configured, files: files{"c": ""}, code: 1, err: "c: it names no model"},
		{line: configured, files: config("\nconfig {nam: 1}"), code: 1, err: "c is not a ModelServerConfig…line 2…nam"},
		{line: configured, files: config(`config {name: "a"}`), code: 1,
			err: `model 1, "a": it needs a name and a base_path`},
		{line: configured, files: config(`config {name: "a" base_path: "m"} config {name: "a" base_path: "m"}`), code: 1,
			err: `two models have the name "a"`},
		{line: configured, files: config(`config {name: "a" base_path: "m" model_platform: "onnx"}`), code: 1, err: `"onnx"`},
		{line: configured, files: config(`config {name: "a" base_path: "m" version_labels {key: "b" value: 2}
			model_version_policy {specific {versions: 1}}}`), code: 1, err: `"b" is for version 2`},
		{line: batched, files: files{"c": "max_batch_size {value: 0}"}, code: 1, err: "max_batch_size is 0"},
		{line: batched, files: files{"c": "allowed_batch_sizes: [1, 8]"}, code: 1, err: "are [1 8]…a full batch, 1000"},
	})
}

func TestServeListensOnLoopbackPrintsARequestAndEndsOnASignal(t *testing.T) {
	inFolder(t, adder(2).at("my model/007"))
	child := clustertest.Spawn(t, nil, "serve", "my model", "--port=auto", "--rest_api_port=auto")
	var printed []string
	for lines := bufio.NewScanner(child); len(printed) < 3 && lines.Scan(); {
		printed = append(printed, lines.Text())
	}
	const body = `{"inputs": [[1.0]]}`
	want := "gRPC 127.0.0.1:…REST 127.0.0.1:…curl -d '" + body + "' http://127.0.0.1:…/v1/models/my%20model:predict"
	if !says(strings.Join(printed, "\n"), want) {
		t.Fatalf("the server has printed %q and logged %s", printed, child.Log())
	}
	s := &served{t: t, REST: strings.Fields(printed[1])[1], client: http.DefaultClient}
	s.check(exchange{"my%20model/versions/7:predict", body, `200 {"outputs": [[3.0]]}`})
	child.Signal(syscall.SIGTERM)
	if code := child.Wait(); code != 0 {
		t.Errorf("the server has ended with %d: %s", code, child.Log())
	}
}

func TestServeKeepsAModelInItsFolder(t *testing.T) {
	reader := savedModel(placeholder("path", "string", "")+node("read", "ReadFile", "", "path"),
		signature("s", port("inputs", "path", "path:0", "string", "")+port("outputs", "text", "read:0", "string", "")))
	inFolder(t, reader, files{"outside": "far", "m/assets/inside": "near"})
	read := func(path, want string) exchange {
		return exchange{"m:predict", fmt.Sprintf(`{"inputs": %q}`, status.Must(filepath.Abs(path))), want}
	}
	startServing(t, "m").check(read("m/assets/inside", `200 {"outputs": "near"}`), read("outside", `403 {"error": `))
	startServing(t, "m --allow-files").check(read("outside", `200 {"outputs": "far"}`))
}

func TestServeWithTLSAnswersOnlyCertifiedClients(t *testing.T) {
	inFolder(t, adder(2))
	good, other := clustertest.Certified(t), clustertest.Certified(t)
	other.CA = good.CA
	s := startServing(t, fmt.Sprintf("m --tls-cert=%s --tls-key=%s --tls-ca=%s", good.Cert, good.Key, good.CA))
	if _, err := s.call("GetModelStatus", modelSpec("")); err == nil || says(s.ask("m", ""), "AVAILABLE") {
		t.Error("a client without TLS has been answered")
	}
	s.connection.Close()
	for _, client := range []wire.TLSFiles{other, good} {
		s.client.Transport = &http.Transport{TLSClientConfig: status.Must(client.Config())}
		s.connection = status.Must(grpc.NewClient(s.GRPC, grpc.WithTransportCredentials(status.Must(client.Credentials()))))
		_, err := s.call("GetModelStatus", modelSpec(""))
		s.connection.Close()
		request := s.request("m", "")
		request.URL.Scheme = "https"
		if got := s.send(request); says(got, "AVAILABLE") != (client == good) || (err == nil) != (client == good) {
			t.Errorf("with %v, REST gave %s and gRPC %v", client, got, err)
		}
	}
}

func gateRequest(name, signature string) *servingpb.PredictRequest {
	return parsed(new(servingpb.PredictRequest), fmt.Sprintf("model_spec {name: %q signature_name: %q} ", name, signature)+
		tensorField("inputs", "x", "FLOAT", "", "float_val: 7"))
}

// awaitCount waits until some request of that kind has been counted.
func (s *served) awaitCount(api, code, name string) {
	s.t.Helper()
	labels := fmt.Sprintf(`tfgo_serve_requests_total{api=%q,code="%s",method="predict",model=%q,version="1"}`, api, code,
		name)
	pattern := regexp.MustCompile(labels)
	clustertest.Eventually(s.t, "the metrics have "+labels, func() bool { return pattern.MatchString(s.metrics()) })
}

func TestServeCancelsTheRunOfAClientThatLeaves(t *testing.T) {
	inFolder(t, gate().at("left"))
	s := startServing(t, "left")
	ctx, hangUp := context.WithCancel(t.Context())
	go s.send(s.request("left:predict", `{"inputs": 1}`).WithContext(ctx))
	s.awaitArrival("left")
	hangUp()
	s.awaitCount("rest", "CANCELLED", "left")

	status.Must(s.prediction.Predict(t.Context(), gateRequest("left", "open")))
	// A run that still waited would take its number.
	status.Must(s.prediction.Predict(t.Context(), gateRequest("left", "")))
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if _, err := s.prediction.Predict(ctx, gateRequest("left", "")); rpcstatus.Code(err) != codes.DeadlineExceeded {
		t.Errorf("a request past its deadline gave %v", err)
	}
	s.awaitCount("grpc", "(CANCELLED|DEADLINE_EXCEEDED)", "left")
}

func TestServeIsUnavailableWhileFull(t *testing.T) {
	inFolder(t, gate())
	for name, c := range map[string]struct {
		flags          string
		requests, size int
	}{
		"open requests fill": {"--max-request-bytes=1000", limits.LargestRequests, 960},
		"4096 open requests": {"", limits.OpenRequests, 0},
	} {
		s := startServing(t, "m "+c.flags)
		ctx, hangUp := context.WithCancel(t.Context())
		request := gateRequest("m", "")
		request.Inputs["x"].FloatVal = nil
		request.Inputs["x"].TensorShape = tensor.Ranked(tensor.Shape{c.size}).Proto()
		var waiting sync.WaitGroup
		for range c.requests {
			waiting.Go(func() {
				for ctx.Err() == nil { // The probes below may take its place for a moment.
					_, _ = s.prediction.Predict(ctx, request)
				}
			})
		}
		probe := func(want string) func() bool {
			return func() bool { return says(s.ask("m:predict", fmt.Sprintf("%200s", "{}")), want) }
		}
		clustertest.Eventually(t, "the server is full", probe(`503 {"error": "…`+name))
		hangUp()
		waiting.Wait()
		clustertest.Eventually(t, "the server has room again", probe("400 "))
	}
}

func TestServeFinishesWhatIsUnderWayWhenItStops(t *testing.T) {
	inFolder(t, gate())
	s := startServing(t, "m")
	var waiting sync.WaitGroup
	defer waiting.Wait()
	waiting.Go(func() { s.check(exchange{"m:predict", `{"inputs": 1}`, `200 {"outputs": 5.0}`}) })
	waiting.Go(func() {
		if reply, err := s.prediction.Predict(t.Context(), gateRequest("m", "")); err != nil {
			t.Errorf("the RPC under way gave %v, %v", reply, err)
		}
	})
	// The two requests that open the gate are being read, and get the rest of their bodies only after the signal.
	const body = `{"signature_name": "open", "inputs": 5}`
	var openers []net.Conn
	for range 2 {
		s.awaitArrival("m")
		opener := status.Must(net.Dial("tcp", s.REST))
		t.Cleanup(func() { opener.Close() })
		fmt.Fprintf(opener, "POST /v1/models/m:predict HTTP/1.1\r\nHost: m\r\nExpect: 100-continue\r\n"+
			"Content-Length: %d\r\n\r\n", len(body))
		status.Must(bufio.NewReader(opener).ReadString('\n'))
		openers = append(openers, opener)
	}
	s.interrupt()
	clustertest.Eventually(t, "new requests are refused", func() bool {
		_, err := s.call("GetModelStatus", modelSpec(""))
		return err != nil && !says(s.ask("m", ""), "AVAILABLE")
	})
	for _, opener := range openers {
		fmt.Fprint(opener, body)
	}
}

func TestServeChangesVersionUnderLoadAndAnswersToLabels(t *testing.T) {
	inFolder(t, adder(1).at("v/1"), adder(2).at("v/next"), files{"c": `model_config_list {
		config {name: "latest" base_path: "v" model_platform: "tensorflow"}
		config {name: "all" base_path: "v" model_version_policy {all {}}
			version_labels {key: "stable" value: 1} version_labels {key: "canary" value: 2}}}`})
	s := startServing(t, "--model_config_file=c --enable_batching")
	const body, first, second = `{"inputs": [[0]]}`, `200 {"outputs": [[1.0]]}`, `200 {"outputs": [[2.0]]}`
	s.check(exchange{"all/labels/canary:predict", body, "404 …Specific(all, 2)"})
	var clients sync.WaitGroup
	var done atomic.Bool
	for range 4 {
		clients.Go(func() {
			for before := first; !done.Load(); time.Sleep(time.Millisecond) {
				got := s.ask("latest:predict", body)
				if got != before && got != second {
					t.Errorf("after %s came %s", before, got)
					return
				}
				before = got
			}
		})
	}
	status.Check(os.Rename("v/next", "v/2"))
	clustertest.Eventually(t, "version 2 has taken over", func() bool {
		return says(s.ask("latest", ""), `"2", "state": "AVAILABLE"…"1", "state": "END"`) &&
			says(s.ask("all/labels/canary", ""), "AVAILABLE")
	})
	done.Store(true)
	clients.Wait()
	s.check(exchange{"latest:predict", body, second}, exchange{"latest/versions/1:predict", body, "404 "},
		exchange{"all/labels/stable:predict", body, first}, exchange{"all/labels/canary:predict", body, second},
		exchange{"all/labels/stable/metadata", "", `"version": "1"`})
	const want = `tfgo_serve_available{model="latest",version="1"} 0 tfgo_serve_available{model="latest",version="2"} 1` +
		`…tfgo_serve_batch_size_count{model="latest",version="2"}` +
		`…tfgo_serve_request_seconds_count{api="rest",method="predict",model="latest",version="2"}`
	if page := s.metrics(); !says(page, want) {
		t.Errorf("the metrics are %s", page)
	}
}

func TestServeBatchesRequestsAndFailsABadOneAlone(t *testing.T) {
	inFolder(t, adder(2).at("batched"), files{"c": "max_batch_size {value: 4}\r\nbatch_timeout_micros {value: 600000000}"})
	s := startServing(t, "batched --enable_batching --batching_parameters_file=c")
	regress := func(x, want string) exchange {
		return exchange{"batched:regress", `{"signature_name": "number", "examples": [{"x": ` + x + `}]}`, want}
	}
	// No request is answered before its batch is full.
	for _, last := range []exchange{regress("4.0", "200 …[6.0]"), regress(`"four"`, "400 ")} {
		var clients sync.WaitGroup
		for _, e := range []exchange{regress("1.0", "200 …[3.0]"), regress("2.0", "200 …[4.0]"),
			regress("3.0", "200 …[5.0]"), last} {
			clients.Go(func() { s.check(e) })
		}
		clients.Wait()
	}
	if page := s.metrics(); !says(page, `batch_size_bucket{model="batched",version="1",le="2"} 0`) {
		t.Errorf("the metrics are %s", page)
	}
}
