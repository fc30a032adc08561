package server

import (
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/sys/unix"

	"libtfgo/proto/clusterpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/cluster/address"
	"libtfgo/runtime/cluster/wire"
	"libtfgo/runtime/state/rendezvous"
)

// greeted returns a connection on which the server has spoken first, and now waits.
func greeted(t *testing.T, target string) (net.Conn, *http2.Framer) {
	connection := status.Must(net.Dial("tcp", target))
	t.Cleanup(func() { connection.Close() })
	status.Check(connection.SetDeadline(time.Now().Add(handshakeTime / 2)))
	frames := http2.NewFramer(connection, connection)
	status.Must(frames.ReadFrame())
	return connection, frames
}

func TestASilentConnectionDoesNotHoldUpStop(t *testing.T) {
	task := newRank(t, 0, 1, "grpc")
	connection, _ := greeted(t, task.Address)
	go func() { status.Check(task.Stop()) }()
	if _, err := io.Copy(io.Discard, connection); err != nil {
		t.Errorf("the server has not hung up: %v", err)
	}
}

func TestAPeerMayPingAsOftenAsItLikes(t *testing.T) {
	connection, frames := greeted(t, newRank(t, 0, 1, "grpc").Address)
	status.Must(io.WriteString(connection, http2.ClientPreface))
	status.Check(frames.WriteSettings())
	for range 10 {
		status.Check(frames.WritePing(false, [8]byte{}))
		for kind := http2.FrameData; kind != http2.FramePing; {
			if kind = status.Must(frames.ReadFrame()).Header().Type; kind == http2.FrameGoAway {
				t.Fatal("the server has sent the peer away")
			}
		}
	}
}

// tapped hands the test the connections that it accepts.
type tapped struct {
	net.Listener
	accepted chan net.Conn
}

func (l tapped) Accept() (net.Conn, error) {
	connection, err := l.Listener.Accept()
	l.accepted <- connection
	return connection, err
}

func TestAPeerThatDoesNotReadHasTheTasksPatience(t *testing.T) {
	listener := tapped{status.Must(address.Listen("0")), make(chan net.Conn, 2)}
	defer serve(listener, nil, 7*time.Minute).Stop()
	connection, frames := greeted(t, listener.Addr().String())
	status.Must(io.WriteString(connection, http2.ClientPreface))
	status.Check(frames.WriteSettings())
	for settings, ok := (*http2.SettingsFrame)(nil), false; !ok || !settings.IsAck(); {
		settings, ok = status.Must(frames.ReadFrame()).(*http2.SettingsFrame)
	}
	status.Check(status.Must((<-listener.accepted).(*net.TCPConn).SyscallConn()).Control(func(socket uintptr) {
		if got := status.Must(unix.GetsockoptInt(int(socket), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT)); got != 7*60*1000 {
			t.Errorf("the system gives up on the peer after %d ms", got)
		}
	}))
}

// HTTP/2 suggests a hundred streams to a connection. Such a limit would keep out the calls for which the others wait.
func TestCallsThatWaitDoNotKeepOthersOut(t *testing.T) {
	const count = 300
	task := newRank(t, 0, 1, "grpc")
	peer, own, ended := status.Must(task.Dialer.Dial(task.Address)), task.Devices[0], make(chan error)
	defer peer.Close()
	key := rendezvous.Key{Source: own.FullName, Target: own.FullName, Incarnation: own.Incarnation, Name: "x"}
	for step := range int64(count) {
		go func() {
			value, err := peer.RecvTensor(nil, wire.Home{}, step, key)
			value.Release()
			ended <- err
		}()
	}
	for deadline := time.Now().Add(time.Minute); task.steps.Count() < count; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("only %d calls have arrived", task.steps.Count())
		}
	}
	for step := range int64(count) {
		status.Check(task.steps.Begin(step).Send(key, tensor.Scalar(step)))
		status.Check(<-ended)
	}
}

func TestALongErrorFitsTheHeadersThatPeersAccept(t *testing.T) {
	task := newRank(t, 0, 1, "grpc")
	peer := status.Must(task.Dialer.Dial(task.Address))
	defer peer.Close()
	err := peer.Call(t.Context(), wire.WorkerService, "RecvBuf",
		&clusterpb.RecvBufRequest{SrcDevice: strings.Repeat("é", 1<<20)}, new(clusterpb.Empty))
	if status.CodeOf(err) != status.InvalidArgument || 3*len(err.Error()) > 8000 ||
		!strings.HasSuffix(err.Error(), "of this task") {
		t.Errorf("got %v with %d bytes", status.CodeOf(err), len(err.Error()))
	}
}
