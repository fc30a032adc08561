package clustertest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/rpc"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"libtfgo/proto/clusterpb"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/cluster/client"
	"libtfgo/runtime/cluster/server"
	"libtfgo/runtime/cluster/wire"
	"libtfgo/runtime/run/eager"
)

// A child serves Orders on its standard input and output, until that closes.
func TestMain(m *testing.M) {
	if !IsChild() {
		os.Exit(m.Run())
	}
	server.RegisterFactory(socketProtocol, &sockets)
	status.Check(rpc.Register(new(Orders)))
	rpc.ServeConn(struct {
		io.Reader
		io.WriteCloser
	}{os.Stdin, os.Stdout})
	os.Exit(0)
}

// child is the test's end of such a process.
type child struct {
	*Process
	orders *rpc.Client
}

// newChild returns a process that, unless it is killed, must stop cleanly and free every tensor when the test ends.
func newChild(t testing.TB) *child {
	process := Spawn(t, nil)
	c := &child{process, rpc.NewClient(process)}
	t.Cleanup(func() {
		if c.Ended() {
			return
		}
		c.Signal(syscall.SIGCONT)
		err := c.ask("Stop", 0, nil)
		if err == nil {
			Eventually(t, "the child has freed all tensors", func() bool { return c.held() == 0 })
		}
		c.Close()
		if c.Wait() != 0 || err != nil {
			t.Errorf("a child has stopped with %v and the exit code %d:\n%s", err, c.Wait(), c.Log())
		}
	})
	return c
}

func (c *child) ask(order string, argument, reply any) error {
	select {
	case call := <-c.orders.Go("Orders."+order, argument, reply, nil).Done:
		return withCode(call.Error)
	case <-time.After(patience):
		c.Signal(syscall.SIGQUIT)
		return fmt.Errorf("the child does not answer %s", order)
	}
}

// held returns the bytes of the child's tensors.
func (c *child) held() (bytes int64) {
	if err := c.ask("Held", 0, &bytes); err != nil {
		c.t.Fatalf("%v:\n%s", err, c.Log())
	}
	return bytes
}

// asText lets a status code travel with the text of an error. WithCode undoes it.
func asText(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(strconv.Itoa(int(status.CodeOf(err))) + " " + err.Error())
}

func withCode(err error) error {
	number, text, _ := strings.Cut(fmt.Sprint(err), " ")
	if code, failure := strconv.Atoi(number); failure == nil {
		return status.Errorf(status.Code(code), "%s", text)
	}
	return err
}

// Orders are what a child does for the test.
type Orders struct {
	task *server.Task
}

// Role is a child's place in a cluster.
type Role struct {
	Def       []byte
	Files     wire.TLSFiles
	KeepAlive int
}

func (r Role) def() *clusterpb.ServerDef {
	def := new(clusterpb.ServerDef)
	status.Check(proto.Unmarshal(r.Def, def))
	return def
}

// Serve makes the child a worker.
func (o *Orders) Serve(role Role, address *string) error {
	o.task = status.Must(server.NewTask(role.def(), role.Files))
	*address = o.task.Address
	return asText(o.task.Start())
}

func (o *Orders) Stop(int, *int) error {
	if o.task == nil {
		return nil
	}
	return asText(o.task.Close())
}

func (*Orders) Held(_ int, bytes *int64) error {
	*bytes = buffer.InUse()
	return nil
}

func (o *Orders) Abort(reason string, _ *int) error {
	o.task.Collectives.Abort(status.Errorf(status.OutOfRange, "%s", reason))
	return nil
}

func (o *Orders) CheckPeer(task string, _ *int) error {
	return asText(o.task.Collectives.CheckPeer(context.Background(), task, patience))
}

// crashing stands for the test in a child.
type crashing struct{ testing.TB }

func (crashing) Helper()           {}
func (crashing) Fatal(args ...any) { panic(fmt.Sprint(args...)) }

// Lead makes the child a client that has, on worker 0, a large tensor, a large variable and an op that waits.
func (*Orders) Lead(role Role, id *uint64) error {
	f := &fixture{t: crashing{}, Context: status.Must(eager.NewContext(usual))}
	floats := attrs{"component_types": []tensor.DType{tensor.Float32}}
	f.must(server.Lead(f.Context, client.Membership{Def: role.def(), KeepAlive: role.KeepAlive}, role.Files))
	f.all("", "AssignVariableOp", nil, f.variable(on(0), anonymous), f.run(on(0), "Neg", f.large()))
	f.all("", "QueueDequeueV2", floats, f.all(on(0), "FIFOQueueV2", floats)[0])
	*id = f.cluster().ID
	return nil
}
