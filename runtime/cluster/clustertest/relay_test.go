package clustertest

import (
	"io"
	"net"
	"sync/atomic"
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/cluster/address"
)

// relay stands before a worker. It counts the bytes that pass, and keeps the worker's address when that restarts.
type relay struct {
	address string
	// target is nil while no process listens.
	target  atomic.Pointer[string]
	in, out atomic.Int64
}

func newRelay(t testing.TB) *relay {
	listener := status.Must(address.Listen("0"))
	t.Cleanup(func() { listener.Close() })
	r := &relay{address: listener.Addr().String()}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			go r.join(near)
		}
	}()
	return r
}

func (r *relay) join(near net.Conn) {
	defer near.Close()
	if target := r.target.Load(); target != nil {
		if far, err := net.Dial("tcp", *target); err == nil {
			go pass(far, near, &r.in)
			pass(near, far, &r.out)
		}
	}
}

func pass(to io.WriteCloser, from io.Reader, count *atomic.Int64) {
	defer to.Close()
	for data := make([]byte, 64<<10); ; {
		n, err := from.Read(data)
		count.Add(int64(n))
		if _, failure := to.Write(data[:n]); err != nil || failure != nil {
			return
		}
	}
}
