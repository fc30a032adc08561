package clustertest

import (
	"fmt"
	"net"
	"net/rpc"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"google.golang.org/protobuf/proto"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/cluster/server"
	"libtfgo/runtime/cluster/wire"
	"libtfgo/runtime/state/rendezvous"
)

const (
	socketProtocol = "grpc+socket"
	// socketVariable names the folder that has a socket for each worker.
	socketVariable = "CLUSTERTEST_SOCKETS"
)

// Sockets is a child's custom transport, and its factory and carrier too.
type Sockets struct {
	task     *server.Task
	listener net.Listener

	mutex  sync.Mutex
	counts map[string]int
}

var sockets = Sockets{counts: map[string]int{}}

// note counts a call, and returns how often the transport has been told to fail.
func (s *Sockets) note(call string) int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.counts[call]++
	return s.counts["fail"]
}

func (*Orders) FailTransport(int, *int) error {
	sockets.note("fail")
	return nil
}

func (*Orders) TransportCalls(_ int, calls *string) error {
	sockets.mutex.Lock()
	defer sockets.mutex.Unlock()
	*calls = fmt.Sprint(sockets.counts)
	return nil
}

func socketOf(task device.Name) string {
	return filepath.Join(os.Getenv(socketVariable), fmt.Sprint(task.Job, task.Task))
}

func (*Sockets) Accepts(protocol string) bool { return protocol == socketProtocol }
func (s *Sockets) Stop() error                { return s.listener.Close() }
func (*Sockets) Join() error                  { return nil }
func (s *Sockets) Delete()                    { s.note("delete") }
func (s *Sockets) BeginStep() server.Carrier  { s.note("begin"); return s }
func (s *Sockets) End()                       { s.note("end") }

func (s *Sockets) NewTransport(task *server.Task) (server.Transport, error) {
	s.task = task
	return s, nil
}

func (s *Sockets) Start() (err error) {
	s.listener, err = net.Listen("unix", socketOf(s.task.Name))
	if err == nil {
		service := rpc.NewServer()
		err = service.Register(s)
		go service.Accept(s.listener)
	}
	return err
}

// Wanted is a request to the source task.
type Wanted struct {
	Step int64
	Key  string
}

// Take replies with a TensorProto, or with nothing for a dead tensor.
func (s *Sockets) Take(wanted Wanted, reply *[]byte) error {
	taken := make(chan error, 1)
	s.task.RecvLocalAsync(wanted.Step, wanted.Key, func(value *tensor.Tensor, err error) {
		if value != nil {
			*reply = status.Must(proto.Marshal(status.Must(value.Proto())))
			value.Release()
		}
		taken <- err
	})
	return asText(<-taken)
}

func (s *Sockets) Receive(step int64, key rendezvous.Key, _ string, done func(server.Delivery)) {
	go func() { done(s.fetch(step, key)) }()
}

func (s *Sockets) fetch(step int64, key rendezvous.Key) (d server.Delivery) {
	source, err := rpc.Dial("unix", socketOf(status.Must(device.ParseName(key.Source))))
	if err != nil {
		s.note("declined")
		return server.Delivery{Declined: true}
	}
	defer source.Close()
	if s.note("carried") > 0 {
		return server.Delivery{Err: status.Errorf(status.DataLoss, "lost on purpose")}
	}
	var reply []byte
	d.Err = withCode(source.Call("Sockets.Take", Wanted{step, key.String()}, &reply))
	if len(reply) > 0 {
		message := new(tfpb.TensorProto)
		status.Check(proto.Unmarshal(reply, message))
		d.Value, d.Err = tensor.FromProto(message)
	}
	return d
}

func TestACustomTransportCarriesWhatWorkersPull(t *testing.T) {
	folder := status.Must(os.MkdirTemp("", "")) // The path of a socket must be short.
	t.Cleanup(func() { os.RemoveAll(folder) })
	t.Setenv(socketVariable, folder)
	f := unconnected(t, 0, usual, wire.TLSFiles{})
	f.protocol = socketProtocol
	f.addWorker()
	f.addWorker()
	f.must(server.Lead(f.Context, f.members(2), f.files))

	far := f.run(on(0), "Neg", f.large())
	if moved := f.megabytes(0, func() { f.must(f.copy(far, on(1)).Wait()) }); moved != [2]int64{} {
		t.Errorf("%v megabytes went by gRPC", moved)
	}
	f.define("relay", "x", "c:y:0", node("a", "Neg", "x", here), node("b", "Square", "a:y:0", on(0)),
		node("c", "Neg", "b:y:0", on(1)))
	f.expect(f.run(here, "relay", f.floats(3)), -9)
	f.must(f.workers[1].ask("FailTransport", 0, nil))
	f.fails(f.copy(f.run(on(0), "Neg", f.floats(1)), on(1)).Wait(), status.DataLoss, "lost on purpose")

	f.leave()
	for i, want := range []string{"begin:1 declined:1 delete:1 end:1", "begin:2 carried:3 delete:1 end:2"} {
		var calls string
		f.must(f.workers[i].ask("Stop", 0, nil))
		f.must(f.workers[i].ask("TransportCalls", 0, &calls))
		if !strings.Contains(calls, want) {
			t.Errorf("the transport of worker %d got the calls %s, want %s", i, calls, want)
		}
	}
}
