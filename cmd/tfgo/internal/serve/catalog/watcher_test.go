package catalog

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"libtfgo/cmd/tfgo/internal/serve/servable"
	"libtfgo/internal/limits"
	"libtfgo/proto/servingpb"
	"libtfgo/runtime/base/records"
	"libtfgo/runtime/base/status"
	_ "libtfgo/runtime/kernels/all"
)

// counter is a model that gives how often it has run before.
const counter = `meta_graphs {meta_info_def {tags: "serve"} graph_def {
	node {name: "runs" op: "VariableV2" attr {key: "dtype" value {type: DT_INT32}} attr {key: "shape" value {shape {}}}}
	node {name: "zero" op: "Const" attr {key: "dtype" value {type: DT_INT32}}
		attr {key: "value" value {tensor {dtype: DT_INT32 tensor_shape {}}}}}
	node {name: "start" op: "Assign" input: ["runs", "zero"] attr {key: "T" value {type: DT_INT32}}}
	node {name: "count" op: "CountUpTo" input: "runs" attr {key: "T" value {type: DT_INT32}}
		attr {key: "limit" value {i: 2000}}}
	versions {producer: 2129}}
	collection_def {key: "legacy_init_op" value {node_list {value: "start"}}}
	signature_def {key: "serving_default" value {outputs {key: "before" value {name: "count:0" dtype: DT_INT32}}}}}`

const demo = "../../../../../examples/classify/model"

// store is a folder of versions with a watcher that looks only when the test says so.
type store struct {
	*watcher
	t *testing.T
}

func newStore(t *testing.T, source Source) store {
	source.Name, source.Path, source.MayBeEmpty = "m", t.TempDir(), true
	s := store{newWatcher(source, Options{Poll: time.Hour, Log: t.Logf}), t}
	t.Cleanup(func() {
		s.keepOnly(nil)
		s.unloading.Wait()
	})
	return s
}

func (s store) path(name string) string { return filepath.Join(s.Path, name) }

func (s store) add(names ...string) {
	for _, name := range names {
		status.Check(os.CopyFS(s.path(name), os.DirFS(demo)))
	}
}

func (s store) write(name string, contents []byte) {
	status.Check(os.MkdirAll(filepath.Dir(s.path(name)), 0o777))
	status.Check(os.WriteFile(s.path(name), contents, 0o666))
}

// expect looks that many times, and compares the states. Each of a failed version has a part of its message.
func (s store) expect(looks int, want, message string) {
	s.t.Helper()
	for range looks {
		s.look(s.t.Context())
	}
	if !strings.Contains(want, "UNLOADING") {
		s.unloading.Wait()
	}
	var states []string
	var messages string
	for _, state := range s.report(nil) {
		states = append(states, fmt.Sprint(state.Version, " ", state.State))
		messages += state.Status.ErrorMessage
	}
	got := strings.Join(states, ", ")
	if got != want || !strings.Contains(messages, message) || message == "" && messages != "" {
		s.t.Errorf("the states are %q with %q, want %q with %q", got, messages, want, message)
	}
}

func TestANewVersionTakesOverAndTheOldEndsWithItsLastRequest(t *testing.T) {
	s := newStore(t, Source{Latest: 1})
	status.Check(s.start(t.Context()))
	s.add("1", "tmp-3")
	s.write("4", nil)
	s.expect(1, "1 START", "")
	s.expect(1, "1 AVAILABLE", "")
	held := s.acquire(nil)
	s.add("0010")
	s.expect(2, "10 AVAILABLE, 1 UNLOADING", "")
	if _, err := held.Predict(t.Context(), nil); status.CodeOf(err) != status.InvalidArgument {
		t.Errorf("the old version gave %v, and not the error of a missing input", err)
	}
	held.users.Done()
	s.expect(0, "10 AVAILABLE, 1 END", "")
	status.Check(os.RemoveAll(s.path("0010")))
	s.expect(1, "10 AVAILABLE, 1 START", "")
	s.expect(1, "10 END, 1 AVAILABLE", "")
	status.Check(os.RemoveAll(s.Path))
	s.expect(3, "10 END, 1 AVAILABLE", "")
}

func TestPolicies(t *testing.T) {
	for want, source := range map[string]Source{
		"3 AVAILABLE, 2 AVAILABLE":              {Latest: 2},
		"3 AVAILABLE, 2 AVAILABLE, 1 AVAILABLE": {Latest: math.MaxInt},
		"1 AVAILABLE":                           {Latest: math.MaxInt, Only: []int64{1, 7}},
	} {
		s := newStore(t, source)
		s.add("1", "2", "3")
		status.Check(s.start(t.Context()))
		s.expect(1, want, "")
	}
}

func TestAHalfCopiedVersionLeavesTheOldOneServingUntilItIsWhole(t *testing.T) {
	const graph, index, data = "saved_model.pb", "variables/variables.index", "variables/variables.data-00000-of-00001"
	for _, c := range []struct {
		file, message string
		cut           bool
	}{
		{graph, "lost its saved_model.pb", false}, {graph, "cut off", true}, {index, "is missing", false},
		{index, "variables.index", true}, {data, "variables.data", false}, {data, "variables.data", true},
	} {
		s := newStore(t, Source{Latest: 1})
		s.add("1", "2")
		whole := status.Must(os.ReadFile(s.path("2/" + c.file)))
		status.Check(os.Remove(s.path("2/" + c.file)))
		if c.cut {
			s.write("2/"+c.file, whole[:len(whole)/2])
		}
		status.Check(s.start(t.Context()))
		s.expect(2, "2 END, 1 AVAILABLE", c.message)
		s.write("2/"+c.file, whole)
		s.expect(2, "2 AVAILABLE, 1 END", "")
	}
}

func TestAVersionIsLoadedAgainOnceItsFilesHaveChangedAndStandStill(t *testing.T) {
	s := newStore(t, Source{Latest: 1})
	s.add("1")
	status.Check(s.start(t.Context()))
	first := s.current()[0]
	for size := range 3 {
		s.write("1/assets/words", make([]byte, size))
		s.expect(1, "1 AVAILABLE", "")
	}
	meanwhile := s.current()[0]
	s.expect(1, "1 AVAILABLE", "")
	second := s.current()[0]
	s.write("1/saved_model.pb", []byte("damaged"))
	s.expect(2, "1 AVAILABLE", "")
	if meanwhile != first || second == first || s.current()[0] != second {
		t.Errorf("the versions that served were %p, %p, %p and %p", first, meanwhile, second, s.current()[0])
	}
}

func TestAFailedLoadIsTriedAgainAFewTimes(t *testing.T) {
	s := newStore(t, Source{Latest: 1})
	s.write("77/saved_model.pb", []byte("damaged"))
	count := failedLoads.Cell("m", "77")
	before := count.Value()
	if err := s.start(t.Context()); err == nil {
		t.Error("the model has started without a version")
	}
	for looks := range 20 {
		s.look(t.Context())
		if got, want := count.Value()-before, int64(1+min(looks, mostRetries)); got != want {
			t.Fatalf("after %d minutes there were %d loads, want %d", looks, got, want)
		}
		last := s.failures[77]
		last.at = last.at.Add(-retryTime)
		s.failures[77] = last
	}
}

func TestWarmUp(t *testing.T) {
	record := func(text string) []byte {
		log := new(servingpb.PredictionLog)
		status.Check(prototext.Unmarshal([]byte(text), log))
		return records.Append(nil, status.Must(proto.Marshal(log)))
	}
	good := string(record("predict_log {}"))
	for message, file := range map[string]string{
		"":                       good + good + good,
		"is cut off":             good + good[:5],
		"record 2 of":            good + string(record(`predict_log {request {output_filter: "other"}}`)),
		"to classify":            string(record("classify_log {}")),
		"it has no predict_log":  string(record("")),
		"more than 1000 records": strings.Repeat(good, limits.WarmupRecords+1),
	} {
		s := newStore(t, Source{Latest: 1})
		s.add("1", "2")
		status.Check(os.Remove(s.path("2/saved_model.pb")))
		s.write("2/saved_model.pbtxt", []byte(counter))
		s.write("2/"+servable.WarmupFile, []byte(file))
		status.Check(s.start(t.Context()))
		if message != "" {
			s.expect(0, "2 END, 1 AVAILABLE", message)
			continue
		}
		reply, err := s.current()[0].Predict(t.Context(), nil)
		if got := reply.GetOutputs()["before"].GetIntVal(); len(got) != 1 || got[0] != 3 {
			t.Errorf("after three records the first request gave %v, %v", reply, err)
		}
	}
}
