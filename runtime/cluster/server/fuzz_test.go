package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"libtfgo/proto/clusterpb"
	"libtfgo/proto/profilerpb"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/cluster/wire"
	_ "libtfgo/runtime/kernels/array" // None of these families touches a file.
	_ "libtfgo/runtime/kernels/collective"
	_ "libtfgo/runtime/kernels/control"
	_ "libtfgo/runtime/kernels/elementwise"
	_ "libtfgo/runtime/kernels/list"
	_ "libtfgo/runtime/kernels/variable"
	"libtfgo/runtime/observe/profiler/export"
	"libtfgo/runtime/op"
)

// fuzzedMethods are what an input chooses from. Kept findings hold the index, so new ones go at the end.
var fuzzedMethods = []struct{ name, request string }{
	{"Enqueue", "eager.Enqueue"}, {"StreamingEnqueue", "eager.Enqueue"},
	{"RunComponentFunction", "eager.RunComponentFunction"},
	{"CreateContext", "eager.CreateContext"}, {"UpdateContext", "eager.UpdateContext"},
	{"CloseContext", "eager.CloseContext"},
	{"KeepAlive", "eager.KeepAlive"}, {"WaitQueueDone", "eager.KeepAlive"}, {"GetStatus", "GetStatus"},
	{"RecvTensor", "RecvTensor"},
	{"CompleteGroup", "CompleteGroup"}, {"CompleteInstance", "CompleteInstance"}, {"RecvBuf", "RecvBuf"},
	{"Profile", "Profile"}, {"Terminate", "Terminate"}, {"Monitor", "Monitor"},
}

func methodNamed(name string) uint8 {
	return uint8(slices.IndexFunc(fuzzedMethods, func(m struct{ name, request string }) bool { return m.name == name }))
}

// encoded returns a request as it travels. If it is given in text form, the edits apply to it.
func encoded(method uint8, request, edits []byte) []byte {
	name := protoreflect.FullName("tensorflow." + fuzzedMethods[int(method)%len(fuzzedMethods)].request + "Request")
	message := status.Must(protoregistry.GlobalTypes.FindMessageByName(name)).New().Interface()
	if prototext.Unmarshal(request, message) != nil {
		return request
	}
	edit(message, edits)
	return status.Must(proto.Marshal(message))
}

// sealedTask is a task whose handlers are called directly. It can open no connection, has no op that touches a file,
// and writes profiles only to a temporary folder.
type sealedTask struct {
	*Task
	t *testing.T
	// patience is when a call that waits is cancelled.
	patience time.Duration
}

var errSealed = errors.New("this task is sealed")

func newSealedTask(t *testing.T) *sealedTask {
	for _, name := range []string{
		"WriteFile", "SaveV2", "PrintV2", "CreateSummaryFileWriter", "InitializeTableFromTextFileV2",
	} {
		if op.Definition(name) != nil {
			t.Fatalf("%s is linked into this test, so a fuzzed request could use any file", name)
		}
	}
	buffer.LowerLimit(1 << 20)
	def, before := new(clusterpb.ServerDef), buffer.InUse()
	status.Check(prototext.Unmarshal([]byte(ownDef), def))
	s := &sealedTask{status.Must(NewTask(def, wire.TLSFiles{})), t, time.Hour}
	t.Cleanup(func() {
		status.Check(s.Close())
		for deadline := time.Now().Add(5 * time.Second); buffer.InUse() > before; time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Errorf("%d bytes of tensors are left", buffer.InUse()-before)
				break
			}
		}
		buffer.LowerLimit(0)
	})
	s.Dialer.Connect = func(context.Context, string, string) (net.Conn, error) { return nil, errSealed }
	s.Ranks.Learn(s.Dialer, nil)
	for _, d := range s.Devices {
		d.Incarnation = 1
	}
	status.Check(s.send("CreateContext", strings.ReplaceAll(createContext, "peer.invalid:1", s.Address)))
	status.Check(s.send("Enqueue", furnishContext))
	access := s.Collectives.Access(4)
	t.Cleanup(access.Close)
	access.Post("posted", s.Devices[0].FullName, tensor.Vector[int32](1, 2), nil, func(error) {})
	return s
}

func (s *sealedTask) send(method, text string) error {
	return s.call(methodNamed(method), []byte(text), nil)
}

// call fails the test if the handler meets a bug, or its reply cannot be sent.
func (s *sealedTask) call(method uint8, request, edits []byte) error {
	ctx, release := context.WithTimeout(context.Background(), s.patience)
	defer release()
	name := fuzzedMethods[int(method)%len(fuzzedMethods)].name
	err := wire.FromRPC(name, s.dispatch(name, &oneRequest{ctx: ctx, t: s.t, request: encoded(method, request, edits)}))
	if status.IsBug(err) {
		s.t.Fatal(err)
	}
	return err
}

func (s *sealedTask) dispatch(name string, stream *oneRequest) (err error) {
	if name == "StreamingEnqueue" {
		return s.streamingEnqueue(nil, stream)
	}
	var profiler profilerService
	methods := slices.Concat(s.eagerService().Methods, s.workerService().Methods,
		profilerpb.ProfilerService_ServiceDesc.Methods)
	handle := methods[slices.IndexFunc(methods, func(m grpc.MethodDesc) bool { return m.MethodName == name })].Handler
	reply, err := handle(&profiler, stream.ctx, stream.RecvMsg, intercept)
	if err != nil {
		return err
	}
	return stream.SendMsg(reply)
}

// oneRequest is a stream that reads and writes as the server's does.
type oneRequest struct {
	grpc.ServerStream
	ctx     context.Context
	t       *testing.T
	request []byte
	taken   bool
}

func (o *oneRequest) Context() context.Context { return o.ctx }

func (o *oneRequest) RecvMsg(into any) error {
	if o.taken {
		return io.EOF
	}
	o.taken = true
	half := len(o.request) / 2
	err := wire.Codec{}.Unmarshal(mem.BufferSlice{mem.SliceBuffer(o.request[:half]), mem.SliceBuffer(o.request[half:])},
		into)
	if request, ok := into.(*profilerpb.ProfileRequest); ok {
		confine(o.t, request)
	}
	return err
}

// confine gives a profile a temporary root, and fails the test before names that the server accepts could lead out of
// it.
func confine(t *testing.T, request *profilerpb.ProfileRequest) {
	request.RepositoryRoot = t.TempDir()
	run := export.Run{Root: request.RepositoryRoot, Session: request.SessionId}
	if run.Check(request.HostName) == nil &&
		(!filepath.IsLocal("./"+run.Session) || !filepath.IsLocal(request.HostName+".pb")) {
		t.Fatalf("the session %q and the host %q are accepted", run.Session, request.HostName)
	}
}

func (o *oneRequest) SendMsg(reply any) error {
	data, err := wire.Codec{}.Marshal(reply)
	data.Free()
	if err != nil {
		o.t.Fatalf("the reply cannot be sent: %v", err)
	}
	return nil
}

// FuzzRequests sends two requests to a task that has a context. Whatever they are, each ends when its caller hangs up,
// the task goes on serving, and nothing is left when it stops.
func FuzzRequests(f *testing.F) {
	for _, sample := range samples {
		first, second := methodNamed(sample.first.method), methodNamed(sample.second.method)
		firstText, secondText, none := []byte(sample.first.text), []byte(sample.second.text), []byte{}
		f.Add(first, firstText, []byte{0, 0}, second, secondText, []byte{0, 0})
		f.Add(first, encoded(first, firstText, nil), none, second, encoded(second, secondText, nil), none)
	}
	f.Fuzz(tryRequests)
}

func tryRequests(
	t *testing.T, firstMethod uint8, first, firstEdits []byte, secondMethod uint8, second, secondEdits []byte,
) {
	s := newSealedTask(t)
	s.patience = 20 * time.Millisecond
	_, _ = s.call(firstMethod, first, firstEdits), s.call(secondMethod, second, secondEdits) // Any status will do.
	s.patience = time.Hour
	const fresh = 0x7e57_5eed_7e57_5eed
	status.Check(s.send("CreateContext", fmt.Sprintf(`server_def { %s } context_id: %d`, ownDef, fresh)))
	status.Check(s.send("Enqueue", fmt.Sprintf(`context_id: %d queue { operation { name: "Neg" id: -1 %s } }`,
		fresh, one+ofFloat)))
}

func TestTheSamplesOfTheFuzzerReachTheirHandlers(t *testing.T) {
	for i, sample := range samples {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			s := newSealedTask(t)
			if err := s.send(sample.first.method, sample.first.text); err != nil {
				t.Fatal(err)
			}
			err := s.send(sample.second.method, sample.second.text)
			if (err == nil) != (sample.fails == "") || !strings.Contains(fmt.Sprint(err), sample.fails) {
				t.Fatalf("got %v, want %q", err, sample.fails)
			}
		})
	}
}
