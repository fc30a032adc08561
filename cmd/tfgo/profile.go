package main

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"libtfgo/internal/limits"
	"libtfgo/internal/text"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/observe/profiler"
	"libtfgo/runtime/observe/profiler/export"
)

type profileFlags struct {
	workloadFlags
	top           int
	byNode        bool
	trace, logdir string
}

func newProfileCommand() *cobra.Command {
	f := profileFlags{top: 15}
	command := &cobra.Command{
		Use:   "profile MODEL [FILE | FOLDER | NAME=FILE]...",
		Short: "List a model's costliest ops, and write a trace",
		Long: `List a model's costliest ops, and write a trace for Perfetto or TensorBoard.

The ops are those that run once the graph is optimised, so one may stand for several of the model's. The time of a loop
or a call leaves out the ops inside it.

` + aboutInputs,
		Example: `  tfgo profile my_model
  tfgo profile my_model --by node --top 30
  tfgo profile my_model photo.jpg --trace trace.json   # open it at https://ui.perfetto.dev
  tfgo profile my_model --logdir logs                  # tensorboard --logdir logs`,
		Args: needs(aModel, true),
		RunE: f.profile,
	}
	pathFlag(command, &f.trace, "trace", "", "write a trace for Perfetto to this JSON `file`")
	pathFlag(command, &f.logdir, "logdir", "", "write a trace for TensorBoard into this `folder`")
	status.Check(command.MarkFlagDirname("logdir"))
	choiceFlag(command, &f.byNode, "by", "the `unit` of a row: %s (default type)",
		[]option[bool]{{"type", false}, {"node", true}}...)
	countFlag(command, &f.top, "top", 0, limits.ProfilerEvents, "the `number` of rows, or 0 for all")
	f.runs = 10
	f.addFlags(command, "the `number` of runs to record")
	return command
}

type profileReport struct {
	setupReport
	Runs     int     `json:"runs"`
	MsPerRun float64 `json:"ms_per_run"`
	Ops      []cost  `json:"ops"`
	// Others sums the rows that --top leaves out.
	Others        *cost  `json:"others,omitempty"`
	DroppedEvents int64  `json:"dropped_events"`
	Trace         string `json:"trace,omitempty"`
	TensorBoard   string `json:"tensorboard,omitempty"`
}

// cost is a row of the table. Its share is of the time of all ops.
type cost struct {
	Type        string  `json:"type,omitempty"`
	Node        string  `json:"node,omitempty"`
	CallsPerRun float64 `json:"calls_per_run"`
	MsPerRun    float64 `json:"ms_per_run"`
	Percent     float64 `json:"percent"`
}

func (f *profileFlags) profile(command *cobra.Command, args []string) error {
	w, err := f.open(command, args, f.trace)
	if err != nil {
		return err
	}
	defer w.close()
	recorded, took, err := record(w, f.runs)
	if err != nil {
		return err
	}
	r := profileReport{
		setupReport: w.setup, Runs: f.runs, MsPerRun: milliseconds(took) / float64(f.runs), DroppedEvents: recorded.Dropped,
	}
	r.Ops, r.Others = topCosts(costs(recorded, f.runs, f.byNode), f.top)
	if recorded.Dropped > 0 {
		w.warn("note: a recording holds %d events, and %d more are missing from the table and the trace; give fewer --runs",
			limits.ProfilerEvents, recorded.Dropped)
	}
	saving := f.save(w, recorded, &r) // The table is worth having even if this fails.
	return cmp.Or(w.report(r, r.describe), saving)
}

func record(w *workload, runs int) (_ *profiler.Profile, total time.Duration, _ error) {
	runtime.LockOSThread() // Spans nest only within a thread.
	defer runtime.UnlockOSThread()
	recording, err := profiler.Start(0)
	if err != nil {
		return nil, 0, err
	}
	defer recording.Stop()
	for turn := range runs {
		took, err := w.run(turn)
		total += took
		if err != nil {
			return nil, 0, err
		}
	}
	return recording.Stop(), total, nil
}

func (f *profileFlags) save(w *workload, recorded *profiler.Profile, r *profileReport) error {
	if f.trace != "" {
		if err := w.guard.WriteBytes(f.trace, export.Chrome(recorded)); err != nil {
			return err
		}
		r.Trace = f.trace
	}
	if f.logdir != "" {
		run, err := export.NewRun(f.logdir)
		if err == nil {
			err = run.SaveProfile(export.Hostname(), recorded)
		}
		if err != nil {
			return fmt.Errorf("--logdir: %w", err)
		}
		r.TensorBoard = filepath.Clean(f.logdir)
	}
	return nil
}

// costs sums the time of each op, without that of the ops inside it, the most first.
func costs(recorded *profiler.Profile, runs int, byNode bool) []cost {
	type key struct{ opType, node string }
	sums, all := map[key]*cost{}, 0.0
	for _, line := range recorded.Lines {
		type span struct {
			end time.Duration
			*cost
		}
		var open []span
		for _, event := range line.Events {
			if event.Kind != profiler.Op {
				continue
			}
			k := key{opType: event.Type}
			if byNode {
				k.node = event.Name
			}
			if sums[k] == nil {
				sums[k] = &cost{Type: k.opType, Node: k.node}
			}
			for len(open) > 0 && open[len(open)-1].end <= event.Start {
				open = open[:len(open)-1]
			}
			ms := milliseconds(event.Duration) / float64(runs)
			if len(open) > 0 {
				open[len(open)-1].MsPerRun -= ms
			} else {
				all += ms
			}
			sums[k].MsPerRun += ms
			sums[k].CallsPerRun++
			open = append(open, span{event.Start + event.Duration, sums[k]})
		}
	}
	rows := make([]cost, 0, len(sums))
	for c := range maps.Values(sums) {
		c.CallsPerRun, c.Percent = c.CallsPerRun/float64(runs), 100*c.MsPerRun/cmp.Or(all, 1)
		rows = append(rows, *c)
	}
	slices.SortFunc(rows, func(a, b cost) int {
		return cmp.Or(cmp.Compare(b.MsPerRun, a.MsPerRun), cmp.Compare(a.Type, b.Type), cmp.Compare(a.Node, b.Node))
	})
	return rows
}

func topCosts(rows []cost, top int) ([]cost, *cost) {
	if top == 0 || len(rows) <= top {
		return rows, nil
	}
	var others cost
	for _, c := range rows[top:] {
		others.CallsPerRun += c.CallsPerRun
		others.MsPerRun += c.MsPerRun
		others.Percent += c.Percent
	}
	return rows[:top], &others
}

func (r profileReport) describe(p *page) {
	r.setupReport.describe(p)
	p.row("Recorded", grouped("%s of %.3f ms each", text.Count(r.Runs, "run"), r.MsPerRun))
	if r.Trace != "" {
		p.row("Trace", r.Trace+"; open it at https://ui.perfetto.dev")
	}
	if r.TensorBoard != "" {
		p.row("TensorBoard", "tensorboard --logdir "+text.Shell(r.TensorBoard))
	}
	p.row()
	row := func(c cost) {
		took, share := fmt.Sprintf("%9.3f", c.MsPerRun), fmt.Sprintf("%5.1f%%", c.Percent)
		p.row(took, share, fmt.Sprintf("%9.6g", c.CallsPerRun), c.Type, c.Node)
	}
	node := ""
	if len(r.Ops) > 0 && r.Ops[0].Node != "" {
		node = "node"
	}
	p.row("   ms/run", " share", "calls/run", "op", node)
	for _, c := range r.Ops {
		row(c)
	}
	if r.Others != nil {
		row(cost{"(all others)", "", r.Others.CallsPerRun, r.Others.MsPerRun, r.Others.Percent})
	}
}
