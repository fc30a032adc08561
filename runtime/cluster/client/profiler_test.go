package client

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	rpcstatus "google.golang.org/grpc/status"

	"libtfgo/proto/profilerpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/cluster/address"
)

type fakeService struct {
	profilerpb.UnimplementedProfilerServiceServer
	profile func(*profilerpb.ProfileRequest) (*profilerpb.ProfileResponse, error)
}

func (f fakeService) Profile(
	_ context.Context, request *profilerpb.ProfileRequest,
) (*profilerpb.ProfileResponse, error) {
	return f.profile(request)
}

func (fakeService) Monitor(_ context.Context, request *profilerpb.MonitorRequest) (*profilerpb.MonitorResponse, error) {
	return &profilerpb.MonitorResponse{
		Data: fmt.Sprint(request.DurationMs, request.MonitoringLevel, request.Timestamp),
	}, nil
}

func serve(t *testing.T, service profilerpb.ProfilerServiceServer) string {
	listener, server := status.Must(address.Listen("0")), grpc.NewServer()
	profilerpb.RegisterProfilerServiceServer(server, service)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

func TestTraceAsksEveryServerOnceAndTogether(t *testing.T) {
	var arrived sync.WaitGroup
	arrived.Add(2)
	service := fakeService{profile: func(request *profilerpb.ProfileRequest) (*profilerpb.ProfileResponse, error) {
		arrived.Done()
		arrived.Wait()
		asked := fmt.Sprint(request.RepositoryRoot, " ", request.DurationMs, request.Opts.DurationMs,
			request.Opts.IncludeDatasetOps)
		return &profilerpb.ProfileResponse{ToolData: []*profilerpb.ProfileToolData{{Name: "asked", Data: []byte(asked)}}}, nil
	}}
	first, second, logdir := serve(t, service), serve(t, service), t.TempDir()
	status.Check(Trace(TraceOptions{
		Address: first, Workers: first + ", " + second + ",", Logdir: logdir, Duration: 7 * time.Millisecond,
		IncludeDatasetOps: true,
	}))
	root := filepath.Join(logdir, "plugins", "profile")
	session := status.Must(os.ReadDir(root))[0].Name()
	for _, host := range []string{first, second} {
		got := status.Must(os.ReadFile(filepath.Join(root, session, strings.ReplaceAll(host, ":", "_")+".asked")))
		if string(got) != root+" 7 7 true" {
			t.Errorf("%s was asked %s", host, got)
		}
	}
}

func TestTraceRetriesOnlyWhatIsUnavailable(t *testing.T) {
	empty := &profilerpb.ProfileResponse{EmptyTrace: true}
	for _, c := range []struct {
		reply           *profilerpb.ProfileResponse
		code            codes.Code
		attempts, calls int
		want            status.Code
	}{
		{empty, codes.OK, 3, 3, status.Unavailable},
		{empty, codes.OK, -1, 1, status.Unavailable},
		{nil, codes.Unavailable, 2, 2, status.Unavailable},
		{nil, codes.Internal, 3, 1, status.Internal},
		{nil, 99, 3, 1, status.Unknown},
		{&profilerpb.ProfileResponse{ToolData: []*profilerpb.ProfileToolData{{Name: "/../x"}}}, codes.OK, 3, 1,
			status.InvalidArgument},
	} {
		var calls atomic.Int32
		target := serve(t, fakeService{profile: func(*profilerpb.ProfileRequest) (*profilerpb.ProfileResponse, error) {
			calls.Add(1)
			return c.reply, rpcstatus.Error(c.code, "as arranged")
		}})
		err := Trace(TraceOptions{Address: target, Logdir: t.TempDir(), Duration: time.Millisecond, Attempts: c.attempts})
		if status.CodeOf(err) != c.want || int(calls.Load()) != c.calls {
			t.Errorf("%+v: %d calls gave %v", c, calls.Load(), err)
		}
	}
}

func TestBadArgumentsCreateNothing(t *testing.T) {
	target, parent := serve(t, profilerpb.UnimplementedProfilerServiceServer{}), t.TempDir()
	logdir := filepath.Join(parent, "logs")
	for _, options := range []TraceOptions{
		{Address: "no port", Logdir: logdir, Duration: time.Second},
		{Address: target, Workers: "no port", Logdir: logdir, Duration: time.Second},
		{Address: target, Logdir: logdir},
		{Address: target, Duration: time.Second},
		{Address: target, Logdir: logdir + "\xff", Duration: time.Second},
	} {
		if err := Trace(options); status.CodeOf(err) != status.InvalidArgument || len(status.Must(os.ReadDir(parent))) > 0 {
			t.Errorf("%+v gave %v, or created its folder", options, err)
		}
	}
}

func TestMonitor(t *testing.T) {
	if got, err := Monitor(serve(t, fakeService{}), time.Second, 2, true); got != "1000 2 true" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	lacking := serve(t, profilerpb.UnimplementedProfilerServiceServer{})
	stopped := status.Must(address.Listen("0"))
	stopped.Close()
	for target, want := range map[string]status.Code{
		lacking: status.Unimplemented, stopped.Addr().String(): status.Unavailable, "no port": status.InvalidArgument,
	} {
		if _, err := Monitor(target, time.Second, 1, false); status.CodeOf(err) != want {
			t.Errorf("%s gave %v, want %v", target, err, want)
		}
	}
}
