package export

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"libtfgo/proto/profilerpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/observe/profiler"
)

var sample = &profiler.Profile{Began: time.Unix(5, 0), Length: 9000, Dropped: 3, Lines: []profiler.Line{
	{Name: "thread 7", Events: []profiler.Event{
		{Name: "SessionRun", Type: "SessionRun", Kind: profiler.Run, Duration: 4000},
		{Name: "dense/\"\xff", Type: "MatMul", Start: 1500, Duration: 1},
	}},
	{Name: "thread 8", Events: []profiler.Event{{Name: "dense/\"\xff", Type: "MatMul", Start: 2000, Duration: 30}}},
}}

const mendedName = "dense/\"\uFFFD"

func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestSavedXSpace(t *testing.T) {
	run := Run{t.TempDir(), "run"}
	status.Check(run.SaveProfile("host:1", sample))
	var space profilerpb.XSpace
	status.Check(proto.Unmarshal(status.Must(os.ReadFile(filepath.Join(run.Root, "run", "host_1.xplane.pb"))), &space))
	got := space.Warnings
	for _, plane := range space.Planes {
		for _, line := range plane.Lines {
			for _, event := range line.Events {
				metadata := plane.EventMetadata[event.MetadataId]
				got = append(got, fmt.Sprint(plane.Name, "|", line.Name, "|", metadata.Id, metadata.Name, "|", metadata.DisplayName,
					"|", *event.OffsetPs, event.DurationPs))
			}
		}
		for _, stat := range plane.Stats {
			got = append(got, fmt.Sprint(plane.Name, "|", plane.StatMetadata[stat.MetadataId].Name, "|", *stat.Uint64Value))
		}
	}
	expect(t, got, "The recording was full: 3 later events were dropped.",
		"/host:CPU|thread 7|1SessionRun||0 4000000",
		"/host:CPU|thread 7|2"+mendedName+":MatMul|MatMul|1500000 1000",
		"/host:CPU|thread 8|2"+mendedName+":MatMul|MatMul|2000000 30000",
		"Task Environment|profile_start_time|5000000000", "Task Environment|profile_stop_time|5000009000")
}

func TestTrace(t *testing.T) {
	var trace profilerpb.Trace
	status.Check(proto.Unmarshal(status.Must(Trace(sample)), &trace))
	var got []string
	for _, event := range trace.TraceEvents {
		thread := trace.Devices[event.DeviceId].Resources[event.ResourceId].Name
		got = append(got, fmt.Sprintf("%s %s %d %d %v", thread, event.Name, event.TimestampPs, event.DurationPs, event.Args))
	}
	expect(t, got, "thread 7 SessionRun 0 4000000 map[label:SessionRun]",
		"thread 7 MatMul 1500000 1000 map[label:"+mendedName+"]",
		"thread 8 MatMul 2000000 30000 map[label:"+mendedName+"]", "thread 7 DroppedEvents 9000000 0 map[count:3]")
}

func TestChrome(t *testing.T) {
	var trace struct {
		OtherData   map[string]int
		TraceEvents []struct {
			Ph, Name string
			Tid      int
			Ts, Dur  float64
			Args     map[string]string
		}
	}
	status.Check(json.Unmarshal(Chrome(sample), &trace))
	got := []string{fmt.Sprint(trace.OtherData)}
	for _, event := range trace.TraceEvents {
		got = append(got, fmt.Sprint(event))
	}
	expect(t, got, "map[dropped_events:3]", "{M process_name 0 0 0 map[name:/host:CPU]}",
		"{M thread_name 1 0 0 map[name:thread 7]}", "{X SessionRun 1 0 4 map[label:SessionRun]}",
		"{X MatMul 1 1.5 0.001 map[label:"+mendedName+"]}",
		"{M thread_name 2 0 0 map[name:thread 8]}", "{X MatMul 2 2 0.03 map[label:"+mendedName+"]}",
		"{i The recording was full: 3 later events were dropped. 1 9 0 map[]}")
	if empty := Chrome(new(profiler.Profile)); !json.Valid(empty) {
		t.Errorf("an empty profile gave %s", empty)
	}
}

func TestSummary(t *testing.T) {
	totals := []profiler.Total{
		{Type: "MatMul", Count: 4, Time: 6 * time.Millisecond, Longest: 3 * time.Millisecond},
		{Type: "SessionRun", Kind: profiler.Run, Count: 1, Time: time.Millisecond},
	}
	var got []string
	for line := range strings.Lines(Summary(totals, time.Second, 1)) {
		got = append(got, strings.Join(strings.Fields(line), " "))
	}
	expect(t, got, "In 1000 ms: 4 ops took 6.000 ms, 1 runs took 1.000 ms.", "type count total ms mean ms longest ms",
		"MatMul 4 6.000 1.5000 3.0000", "and 1 more types")
}

func TestALogdirGetsOneMarker(t *testing.T) {
	logdir := filepath.Join(t.TempDir(), "new[", "logs")
	run := status.Must(NewRun(logdir))
	marker := status.Must(os.ReadDir(logdir))[0].Name()
	if !strings.HasPrefix(marker, "events.out.tfevents.") || run.Root != filepath.Join(logdir, "plugins", "profile") {
		t.Errorf("the marker is %s and the run %v", marker, run)
	}
	status.Check(os.Rename(filepath.Join(logdir, marker), filepath.Join(logdir, "events.out.tfevents.1.old"+markerSuffix)))
	status.Must(NewRun(logdir))
	if entries := status.Must(os.ReadDir(logdir)); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestFilesStayInTheirRun(t *testing.T) {
	parent := t.TempDir()
	root := filepath.Join(parent, "root")
	for _, c := range [][3]string{
		{"..", "h", "t"}, {"a/b", "h", "t"}, {"s", "..", "t"}, {"s", "../h", "t"}, {"s", "h", "/../t"}, {"s\x00", "h", "t"},
	} {
		if err := (Run{root, c[0]}).Save(c[1], c[2], nil); status.CodeOf(err) != status.InvalidArgument {
			t.Errorf("%q gave %v", c, err)
		}
	}
	if entries := status.Must(os.ReadDir(parent)); len(entries) != 0 {
		t.Errorf("refused names left %v", entries)
	}
}
