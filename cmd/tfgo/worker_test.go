package main

import (
	"fmt"
	"strings"
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/cluster/wire"
)

func TestTheTaskComesFromTFConfigAndFlags(t *testing.T) {
	const config = `{"cluster": {"chief": ["c:1"], "worker": ["a:1", "b:1"]}, ` +
		`"task": {"type": "worker", "index": 1}, "environment": "cloud"}`
	for _, c := range []struct {
		config string
		flags  workerFlags
		want   string
	}{
		{config, workerFlags{}, "worker 1 b:1 led by /job:chief/replica:0/task:0"},
		{"\ufeff" + config + "\r\n", workerFlags{task: "0", listen: ":7"}, "worker 0 :7 led by /job:chief"},
		{`{"cluster": {"ps": {"5": "p:1"}}, "task": {"type": "ps", "index": "5"}}`, workerFlags{}, "ps 5 p:1"},
		{config, workerFlags{jobs: []string{"worker=x:1, y:2"}}, "worker 1 y:2 led by /job:worker/replica:0/task:0"},
		{"", workerFlags{jobs: []string{"ps=x:1"}, leader: "L"}, "ps 0 x:1 led by L"},
		{"{}", workerFlags{listen: "h:1", task: "3"}, "worker 3 h:1"},
		{"", workerFlags{}, "there is no cluster"},
		{"{", workerFlags{}, "TF_CONFIG cannot be read"},
		{`{"cluster": {"worker": [1]}}`, workerFlags{}, "TF_CONFIG cannot be read"},
		{config, workerFlags{job: "evaluator"}, `no task 1 in a job "evaluator"`},
		{config, workerFlags{task: "-1"}, `not "-1"`},
		{config, workerFlags{threads: -1}, "--threads"},
		{"", workerFlags{jobs: []string{"a=x:1", "b=y:1"}}, "--job must say"},
		{"", workerFlags{jobs: []string{"a=x:1", "a=y:1"}}, "twice"},
		{"", workerFlags{jobs: []string{"x:1"}}, "--cluster must be"},
	} {
		c.flags.devices = 1
		def, err := c.flags.serverDef(c.config)
		got := fmt.Sprint(err)
		if err == nil {
			own := status.Must(wire.Addresses(def))[wire.TaskName(def.JobName, def.TaskIndex)]
			got = fmt.Sprintf("%s %d %s led by %s",
				def.JobName, def.TaskIndex, own, def.DefaultSessionConfig.Experimental.CollectiveGroupLeader)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s with %+v gave %q, want %q", c.config, c.flags, got, c.want)
		}
	}
}
