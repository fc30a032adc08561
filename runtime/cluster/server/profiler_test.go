package server

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	rpcstatus "google.golang.org/grpc/status"

	"libtfgo/proto/profilerpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/cluster/address"
	"libtfgo/runtime/observe/profiler"
)

func connect(t *testing.T) profilerpb.ProfilerServiceClient {
	listener := status.Must(address.Listen("0"))
	t.Cleanup(serve(listener, nil, 0).Stop)
	channel := status.Must(grpc.NewClient(listener.Addr().String(),
		grpc.WithTransportCredentials(insecure.NewCredentials())))
	t.Cleanup(func() { channel.Close() })
	return profilerpb.NewProfilerServiceClient(channel)
}

func waitUntilWatching(want bool) {
	for profiler.On() != want {
		time.Sleep(time.Millisecond)
	}
}

// profileForever starts a Profile call that never ends by itself, and returns a function that waits for its outcome.
func profileForever(
	ctx context.Context, service profilerpb.ProfilerServiceClient, root string,
) func() (*profilerpb.ProfileResponse, error) {
	var reply *profilerpb.ProfileResponse
	done := make(chan error)
	go func() {
		var err error
		reply, err = service.Profile(ctx, &profilerpb.ProfileRequest{
			RepositoryRoot: root, SessionId: "run", HostName: "host:1",
			Opts: &profilerpb.ProfileOptions{DurationMs: math.MaxUint64},
		})
		done <- err
	}()
	waitUntilWatching(true)
	return func() (*profilerpb.ProfileResponse, error) {
		err := <-done
		return reply, err
	}
}

func TestTerminateEndsOnlyItsOwnProfile(t *testing.T) {
	service, root := connect(t), t.TempDir()
	outcome := profileForever(t.Context(), service, root)
	status.Must(service.Terminate(t.Context(), &profilerpb.TerminateRequest{SessionId: "other"}))
	_, err := service.Profile(t.Context(), &profilerpb.ProfileRequest{RepositoryRoot: root})
	if rpcstatus.Code(err) != codes.Internal {
		t.Errorf("a second Profile gave %v", err)
	}
	profiler.Begin(profiler.Op, "node", "MatMul").End()
	status.Must(service.Terminate(t.Context(), &profilerpb.TerminateRequest{SessionId: "run"}))
	if reply, err := outcome(); err != nil || reply.EmptyTrace {
		t.Fatalf("Profile gave %v, %v", reply, err)
	}
	saved := status.Must(os.ReadFile(filepath.Join(root, "run", "host_1.xplane.pb")))
	if !strings.Contains(string(saved), "node:MatMul") {
		t.Errorf("the file holds %q", saved)
	}
}

func TestAClientThatLeavesEndsItsRecording(t *testing.T) {
	ctx, leave := context.WithCancel(t.Context())
	outcome := profileForever(ctx, connect(t), t.TempDir())
	leave()
	if _, err := outcome(); rpcstatus.Code(err) != codes.Canceled {
		t.Errorf("Profile gave %v", err)
	}
	waitUntilWatching(false)
}

func TestTheDurationMayBeInTheRequestItself(t *testing.T) {
	service := connect(t)
	request := &profilerpb.ProfileRequest{RepositoryRoot: t.TempDir(), SessionId: "run", DurationMs: math.MaxUint64}
	ctx, stop := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer stop()
	if _, err := service.Profile(ctx, request); rpcstatus.Code(err) != codes.DeadlineExceeded {
		t.Errorf("a recording without an end gave %v", err)
	}
	waitUntilWatching(false)
}

func TestTheDurationInTheOptionsComesFirst(t *testing.T) {
	request := &profilerpb.ProfileRequest{
		RepositoryRoot: t.TempDir(), DurationMs: math.MaxUint64, Opts: &profilerpb.ProfileOptions{DurationMs: 1},
	}
	if _, err := connect(t).Profile(t.Context(), request); err != nil {
		t.Error(err)
	}
}

func TestProfileErrors(t *testing.T) {
	service, root := connect(t), t.TempDir()
	file := filepath.Join(root, "file")
	status.Check(os.WriteFile(file, nil, 0o666))
	for request, want := range map[*profilerpb.ProfileRequest]codes.Code{
		{RepositoryRoot: root, SessionId: ".."}: codes.InvalidArgument,
		{RepositoryRoot: root, HostName: "a/b"}: codes.InvalidArgument,
		{RepositoryRoot: "gs://bucket/logs"}:    codes.Unimplemented,
		{RepositoryRoot: "file://" + root}:      codes.OK,
		{SessionId: "run"}:                      codes.InvalidArgument,
		{RepositoryRoot: file, SessionId: "a"}:  codes.FailedPrecondition,
	} {
		if _, err := service.Profile(t.Context(), request); rpcstatus.Code(err) != want {
			t.Errorf("%v gave %v, want %v", request, err, want)
		}
	}
}

func TestAPanicInAHandlerIsAnError(t *testing.T) {
	_, err := intercept(t.Context(), nil, nil, func(context.Context, any) (any, error) { panic("a bug") })
	if rpcstatus.Code(err) != codes.Internal {
		t.Errorf("got %v", err)
	}
}

func TestMonitorCountsOps(t *testing.T) {
	go func() {
		for ctx := t.Context(); ctx.Err() == nil; time.Sleep(100 * time.Microsecond) {
			profiler.Begin(profiler.Op, "node", "MatMul").End()
		}
	}()
	service := connect(t)
	for duration := uint64(10); ; duration *= 4 {
		report := status.Must(
			service.Monitor(t.Context(), &profilerpb.MonitorRequest{DurationMs: duration, Timestamp: true})).Data
		stamp, table, _ := strings.Cut(report, "\n")
		if _, err := time.Parse(time.RFC3339, stamp); err != nil || duration > 10_000 {
			t.Fatalf("the report is\n%s", report)
		}
		if strings.Contains(table, "MatMul") {
			return
		}
	}
}
