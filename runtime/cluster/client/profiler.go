package client

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"google.golang.org/grpc"

	"libtfgo/internal/spawn"
	"libtfgo/proto/profilerpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/cluster/address"
	"libtfgo/runtime/cluster/wire"
	"libtfgo/runtime/observe/profiler/export"
)

// replyGrace is how long a server may take to reply once it has watched for the time asked.
const replyGrace = 2 * time.Minute

// TraceOptions say whom Trace profiles, and how.
type TraceOptions struct {
	Address           string
	Workers           string // further addresses, separated by commas
	Logdir            string
	Duration          time.Duration
	Attempts          int
	IncludeDatasetOps bool
}

// Trace profiles servers, all at once, into a new run of a TensorBoard log directory. The servers write the files.
func Trace(options TraceOptions) error {
	targets := []string{options.Address}
	for worker := range strings.SplitSeq(options.Workers, ",") {
		if worker = strings.TrimSpace(worker); worker != "" && !slices.Contains(targets, worker) {
			targets = append(targets, worker)
		}
	}
	for _, target := range targets {
		if err := cmp.Or(address.Check(target), checkDuration(options.Duration)); err != nil {
			return err
		}
	}
	if !utf8.ValidString(options.Logdir) {
		return status.Invalidf("the log directory %q cannot be sent to a server: it is not UTF-8", options.Logdir)
	}
	run, err := export.NewRun(options.Logdir)
	if err != nil {
		return err
	}
	for attempt := 1; ; attempt++ {
		if err := traceAll(targets, run, options); status.CodeOf(err) != status.Unavailable || attempt >= options.Attempts {
			return err
		}
	}
}

func traceAll(targets []string, run export.Run, options TraceOptions) error {
	errs, recorded := make([]error, len(targets)), make([]bool, len(targets))
	var calls spawn.Group
	for i, target := range targets {
		calls.Go(func() { recorded[i], errs[i] = traceOne(target, run, options) })
	}
	calls.Wait()
	if err := cmp.Or(errs...); err != nil || slices.Contains(recorded, true) {
		return err
	}
	return status.Errorf(status.Unavailable, "no op ran on %s in %v", strings.Join(targets, ", "), options.Duration)
}

func traceOne(target string, run export.Run, options TraceOptions) (recorded bool, err error) {
	defer status.Catch(&err)
	duration := uint64(options.Duration.Milliseconds())
	request := &profilerpb.ProfileRequest{
		RepositoryRoot: run.Root, SessionId: run.Session, HostName: target, DurationMs: duration,
		Opts: &profilerpb.ProfileOptions{
			Version: 1, HostTracerLevel: 2, DeviceTracerLevel: 1, IncludeDatasetOps: options.IncludeDatasetOps,
			DurationMs: duration,
		},
	}
	reply := status.Must(callProfiler(target, options.Duration, profilerpb.ProfilerServiceClient.Profile, request))
	for _, tool := range reply.ToolData {
		status.Check(run.Save(target, tool.Name, tool.Data))
	}
	return !reply.EmptyTrace, nil
}

// Monitor has a server watch its work for a while, and returns its report.
func Monitor(target string, duration time.Duration, level int32, timestamp bool) (string, error) {
	if err := checkDuration(duration); err != nil {
		return "", err
	}
	request := &profilerpb.MonitorRequest{
		DurationMs: uint64(duration.Milliseconds()), MonitoringLevel: level, Timestamp: timestamp,
	}
	reply, err := callProfiler(target, duration, profilerpb.ProfilerServiceClient.Monitor, request)
	return reply.GetData(), err
}

// callProfiler makes one call that is meant to last for duration, on a connection of its own.
func callProfiler[Request, Reply any](target string, duration time.Duration,
	method func(profilerpb.ProfilerServiceClient, context.Context, *Request, ...grpc.CallOption) (*Reply, error),
	request *Request) (*Reply, error) {
	dialer, err := NewDialer(wire.TLSFromEnvironment())
	if err != nil {
		return nil, err
	}
	peer, err := dialer.Dial(target)
	if err != nil {
		return nil, err
	}
	defer peer.Close()
	ctx, cancel := context.WithTimeout(context.Background(), duration+replyGrace)
	defer cancel()
	reply, err := method(profilerpb.NewProfilerServiceClient(peer.channel), ctx, request)
	return reply, wire.FromRPC(target, err)
}

func checkDuration(duration time.Duration) error {
	if duration < time.Millisecond {
		return status.Invalidf("the duration must be at least 1 ms, not %d ms", duration.Milliseconds())
	}
	return nil
}
