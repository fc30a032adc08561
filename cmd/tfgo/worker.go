package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"libtfgo/proto/clusterpb"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/cluster/server"
	"libtfgo/runtime/cluster/wire"
	"libtfgo/runtime/compute/simd"
)

type workerFlags struct {
	jobs                               []string
	job, task, listen, leader, metrics string
	devices, threads                   int32
	tls                                wire.TLSFiles
}

func newWorkerCommand() *cobra.Command {
	var f workerFlags
	command := &cobra.Command{
		Use:   "worker",
		Short: "Serve as one task of a TensorFlow cluster",
		Long: `Serve as one task of a TensorFlow cluster, until SIGTERM or SIGINT.

A worker runs whatever it is sent. It listens only on its own address; on a network that others share, use TLS.

The cluster and the task come from TF_CONFIG. Each flag replaces its part of that.`,
		Example: `  tfgo worker --listen localhost:2222
  tfgo worker --cluster ps=node0:2222 --cluster worker=node1:2222,node2:2222 --job worker --task 1`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return f.serve(command) },
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&f.jobs, "cluster", nil, "a job and its tasks, as `JOB=HOST:PORT,...`; repeat it for each job")
	flags.StringVar(&f.job, "job", "", "the `name` of this task's job (default: the only one)")
	flags.StringVar(&f.task, "task", "", "the `index` of this task in its job (default 0)")
	flags.StringVar(&f.listen, "listen", "", "the `address` to listen on (default: the task's own in the cluster)")
	flags.StringVar(&f.leader, "leader", "",
		"the `task` that forms collective groups (default: the chief, or else worker 0)")
	flags.Int32Var(&f.devices, "devices", 1, "how many CPU devices the task has")
	flags.Int32Var(&f.threads, "threads", 0, "the most threads that one op uses (default: all)")
	serverFlags(command, &f.metrics, &f.tls)
	return command
}

func (f *workerFlags) serverDef(tfConfig string) (*clusterpb.ServerDef, error) {
	l, err := parseTFConfig(tfConfig)
	if err == nil && f.jobs != nil {
		l.Cluster, err = parseJobs(f.jobs)
	}
	if err != nil {
		return nil, err
	}
	if f.devices < 1 || f.threads < 0 {
		return nil, fmt.Errorf("--devices must be at least 1 and --threads at least 0, not %d and %d", f.devices, f.threads)
	}
	l.Task.Type, l.Task.Index = cmp.Or(f.job, l.Task.Type), cmp.Or(json.Number(f.task), l.Task.Index)
	return l.serverDef(f.listen, &tfpb.ConfigProto{
		DeviceCount: map[string]int32{"CPU": f.devices}, IntraOpParallelismThreads: f.threads,
		Experimental: &tfpb.ConfigProto_Experimental{CollectiveGroupLeader: cmp.Or(f.leader, l.leader())},
	})
}

func (f *workerFlags) serve(command *cobra.Command) (err error) {
	def, err := f.serverDef(os.Getenv("TF_CONFIG"))
	if err = cmp.Or(err, simd.CheckSetting()); err != nil {
		return err
	}
	task, err := server.NewTask(def, f.tls)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, task.Close()) }()
	stopMetrics, err := serveMetrics(command, f.metrics)
	if err != nil {
		return err
	}
	defer stopMetrics()
	if err := task.Start(); err != nil {
		return err
	}
	command.PrintErrf("%v listens on %s\n", task.Name, task.Address)
	if err := announce(command, task.Name.String(), task.Address); err != nil {
		return err
	}
	<-command.Context().Done()
	command.PrintErrf("%v stops\n", task.Name)
	return nil
}
