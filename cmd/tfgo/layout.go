package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"libtfgo/proto/clusterpb"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/cluster/wire"
)

// layout is a cluster and one task's place in it, in the form of TF_CONFIG.
type layout struct {
	Cluster map[string]addresses
	Task    struct {
		Type  string
		Index json.Number
	}
	Protocol string `json:"rpc_layer"`
}

// addresses are those of a job, by task.
type addresses map[int32]string

// UnmarshalJSON reads a list, or the object by which a job leaves tasks out.
func (a *addresses) UnmarshalJSON(text []byte) error {
	if !bytes.HasPrefix(text, []byte("[")) {
		return json.Unmarshal(text, (*map[int32]string)(a))
	}
	var list []string
	err := json.Unmarshal(text, &list)
	*a = numbered(list)
	return err
}

func numbered(list []string) addresses {
	tasks := addresses{}
	for i, address := range list {
		tasks[int32(i)] = strings.TrimSpace(address)
	}
	return tasks
}

func parseTFConfig(text string) (l layout, err error) {
	if text = strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")); text != "" {
		if err = json.Unmarshal([]byte(text), &l); err != nil {
			err = fmt.Errorf("TF_CONFIG cannot be read: %w", err)
		}
	}
	return l, err
}

// parseJobs reads texts such as "worker=host:2222,other:2222".
func parseJobs(texts []string) (map[string]addresses, error) {
	jobs := map[string]addresses{}
	for _, text := range texts {
		name, list, _ := strings.Cut(text, "=")
		if name == "" || list == "" {
			return nil, fmt.Errorf("--cluster must be JOB=HOST:PORT[,HOST:PORT...], not %q", text)
		}
		if jobs[name] != nil {
			return nil, fmt.Errorf("--cluster gives the job %q twice", name)
		}
		jobs[name] = numbered(strings.Split(list, ","))
	}
	return jobs, nil
}

// serverDef returns the task's server. Listen, if given, takes the place of the task's own address.
func (l layout) serverDef(listen string, config *tfpb.ConfigProto) (*clusterpb.ServerDef, error) {
	def := &clusterpb.ServerDef{
		Cluster: new(clusterpb.ClusterDef), JobName: l.Task.Type, Protocol: "grpc", DefaultSessionConfig: config,
	}
	if l.Protocol != "" {
		def.Protocol = l.Protocol
	}
	if l.Task.Index != "" {
		index, err := strconv.ParseUint(l.Task.Index.String(), 10, 31)
		if err != nil {
			return nil, fmt.Errorf("the index of the task must be a whole number from 0, not %q", l.Task.Index)
		}
		def.TaskIndex = int32(index)
	}
	names := slices.Sorted(maps.Keys(l.Cluster))
	switch {
	case len(names) == 0 && listen == "":
		return nil, errors.New("there is no cluster: set TF_CONFIG, or give --cluster or --listen")
	case def.JobName == "" && len(names) > 1:
		return nil, fmt.Errorf("--job must say which of the jobs %q this task is in", names)
	case def.JobName == "":
		def.JobName = append(names, "worker")[0]
	}
	if len(names) == 0 {
		l.Cluster, names = map[string]addresses{def.JobName: {def.TaskIndex: listen}}, []string{def.JobName}
	}
	own := l.Cluster[def.JobName]
	if _, listed := own[def.TaskIndex]; !listed {
		return nil, fmt.Errorf("the cluster has no task %d in a job %q; its jobs are %q", def.TaskIndex, def.JobName, names)
	}
	if listen != "" {
		own[def.TaskIndex] = listen
	}
	for _, name := range names {
		def.Cluster.Job = append(def.Cluster.Job, &clusterpb.JobDef{Name: name, Tasks: l.Cluster[name]})
	}
	return def, nil
}

// leader returns the task that TensorFlow's strategies take for the leader of collective groups, or "".
func (l layout) leader() string {
	for _, job := range []string{"chief", "worker"} {
		if _, listed := l.Cluster[job][0]; listed {
			return wire.TaskName(job, 0).String()
		}
	}
	return ""
}
