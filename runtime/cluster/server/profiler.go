package server

import (
	"cmp"
	"context"
	"math"
	"sync"
	"time"

	rpcstatus "google.golang.org/grpc/status"

	"libtfgo/proto/profilerpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/observe/profiler"
	"libtfgo/runtime/observe/profiler/export"
)

// briefRows is how many op types Monitor lists below level 2.
const briefRows = 10

type profilerService struct {
	profilerpb.UnimplementedProfilerServiceServer

	calls sync.Map // has a *profileCall key for each Profile in progress
}

type profileCall struct {
	session   string
	terminate context.CancelFunc
}

func (s *profilerService) Profile(
	ctx context.Context, request *profilerpb.ProfileRequest,
) (*profilerpb.ProfileResponse, error) {
	run := export.Run{Root: request.RepositoryRoot, Session: request.SessionId}
	host := cmp.Or(request.HostName, export.Hostname())
	if err := run.Check(host); err != nil {
		return nil, err
	}
	untilTerminated, terminate := context.WithCancel(ctx)
	defer terminate()
	call := &profileCall{request.SessionId, terminate}
	s.calls.Store(call, nil)
	defer s.calls.Delete(call)

	// A client that profiles several hosts names one moment for all of them to start.
	sleep(untilTerminated, time.Until(time.Unix(0, int64(min(request.Opts.GetStartTimestampNs(), math.MaxInt64)))))
	recording, err := profiler.Start(request.MaxEvents)
	if err != nil {
		return nil, status.Errorf(status.Internal, "%v", err) // The code that TensorFlow's server gives.
	}
	// Older clients give the duration in the request itself, and not in its options.
	sleep(untilTerminated, milliseconds(cmp.Or(request.Opts.GetDurationMs(), request.DurationMs)))
	profile := recording.Stop()
	if err := ctx.Err(); err != nil {
		return nil, rpcstatus.FromContextError(err).Err()
	}
	return &profilerpb.ProfileResponse{EmptyTrace: len(profile.Lines) == 0}, run.SaveProfile(host, profile)
}

func (s *profilerService) Terminate(
	_ context.Context, request *profilerpb.TerminateRequest,
) (*profilerpb.TerminateResponse, error) {
	for key := range s.calls.Range {
		if call := key.(*profileCall); call.session == request.SessionId {
			call.terminate()
		}
	}
	return new(profilerpb.TerminateResponse), nil
}

func (*profilerService) Monitor(
	ctx context.Context, request *profilerpb.MonitorRequest,
) (*profilerpb.MonitorResponse, error) {
	began, tally := time.Now(), profiler.StartTally()
	sleep(ctx, milliseconds(request.DurationMs))
	totals, rows := tally.Stop(), briefRows
	if request.MonitoringLevel >= 2 {
		rows = len(totals)
	}
	text := export.Summary(totals, time.Since(began), rows)
	if request.Timestamp {
		text = began.Format(time.RFC3339) + "\n" + text
	}
	return &profilerpb.MonitorResponse{Data: text}, rpcstatus.FromContextError(ctx.Err()).Err()
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

func milliseconds(count uint64) time.Duration {
	return time.Duration(min(count, math.MaxInt64/uint64(time.Millisecond))) * time.Millisecond
}
