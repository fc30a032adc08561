// Package client calls TensorFlow's gRPC services.
package client

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"net/url"
	"strconv"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials"

	"libtfgo/internal/environ"
	"libtfgo/internal/limits"
	"libtfgo/internal/spawn"
	"libtfgo/proto/clusterpb"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/cluster/address"
	"libtfgo/runtime/cluster/wire"
	"libtfgo/runtime/state/rendezvous"
)

const (
	defaultPatience = time.Minute
	// redialGrace is how long a call waits for a peer that was down when it was last tried.
	redialGrace = 100 * time.Millisecond
	// maxHeaderBytes has room for TensorFlow's errors, which travel as headers and may pass the 8 KB to which gRPC is
	// moving.
	maxHeaderBytes = 16 << 20
)

// reconnecting spaces out the attempts to reach a peer that is down.
var reconnecting = backoff.Config{
	BaseDelay: 20 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: 800 * time.Millisecond,
}

// Dialer says how a task reaches others.
type Dialer struct {
	Credentials credentials.TransportCredentials
	// Patience is how long a peer may be silent, even to GetStatus, before the calls that wait for it fail.
	Patience time.Duration
	// Connect opens every connection.
	Connect func(ctx context.Context, network, address string) (net.Conn, error)
}

// NewDialer returns a dialer with the patience that TFGO_PEER_TIMEOUT gives in seconds.
func NewDialer(files wire.TLSFiles) (Dialer, error) {
	patience := defaultPatience
	if text := environ.Get("TFGO_PEER_TIMEOUT"); text != "" {
		seconds, err := strconv.ParseFloat(text, 64)
		if err != nil || !(seconds >= 0.01 && seconds <= 1e9) {
			return Dialer{}, status.Invalidf("TFGO_PEER_TIMEOUT must be a number of seconds from 0.01 to 1e9, not %q", text)
		}
		patience = time.Duration(seconds * float64(time.Second))
	}
	security, err := files.Credentials()
	return Dialer{security, patience, new(net.Dialer).DialContext}, err
}

// Peer is a channel straight to another task. It connects on first use, and again when it must.
type Peer struct {
	Address string

	channel *grpc.ClientConn
	dialer  Dialer

	mutex      sync.Mutex
	connection net.Conn
	waiting    int
	watched    bool
}

// Dial returns a peer, which must be closed.
func (d Dialer) Dial(target string) (_ *Peer, err error) {
	if err := address.Check(target); err != nil {
		return nil, err
	}
	p := &Peer{Address: target, dialer: d}
	p.channel, err = grpc.NewClient("passthrough:///"+url.PathEscape(target),
		grpc.WithTransportCredentials(d.Credentials), grpc.WithAuthority(target),
		grpc.WithContextDialer(p.connect), grpc.WithDisableRetry(),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnecting, MinConnectTimeout: d.Patience}),
		grpc.WithStaticStreamWindowSize(wire.WindowBytes), grpc.WithStaticConnWindowSize(wire.WindowBytes),
		grpc.WithReadBufferSize(wire.BufferBytes), grpc.WithWriteBufferSize(wire.BufferBytes),
		grpc.WithMaxHeaderListSize(maxHeaderBytes),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(limits.MessageBytes), grpc.ForceCodecV2(wire.Codec{})))
	return p, wire.FromRPC(target, err)
}

func (p *Peer) connect(ctx context.Context, _ string) (net.Conn, error) {
	connection, err := p.dialer.Connect(ctx, "tcp", p.Address)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.connection = connection
	return connection, err
}

// Close ends the calls in progress.
func (p *Peer) Close() { _ = p.channel.Close() } // It fails only if it is closed already.

// Call calls a method. It fails at once while the peer is down, unless it is given grpc.WaitForReady. Its error has
// a status code and names the peer, or is the cause of ctx.
func (p *Peer) Call(ctx context.Context, service, method string, request, reply any, options ...grpc.CallOption) error {
	p.redial(ctx)
	p.expect(1)
	defer p.expect(-1)
	err := p.channel.Invoke(ctx, "/"+service+"/"+method, request, reply, options...)
	if cause := new(status.Error); err != nil && errors.As(context.Cause(ctx), &cause) {
		return context.Cause(ctx)
	}
	return wire.FromRPC(p.Address, err)
}

// redial reconnects at once to a peer that was down, so that a call does not fail if the peer has just come back.
func (p *Peer) redial(ctx context.Context) {
	if p.channel.GetState() == connectivity.TransientFailure {
		p.channel.ResetConnectBackoff()
		ctx, release := context.WithTimeout(ctx, redialGrace)
		defer release()
		p.channel.WaitForStateChange(ctx, connectivity.TransientFailure)
	}
}

// expect adds to the number of replies that are due. While there are any, watch runs regularly.
func (p *Peer) expect(replies int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.waiting += replies
	if p.waiting > 0 && !p.watched {
		p.watched = true
		spawn.After(p.dialer.Patience/4, p.watch)
	}
}

// watch closes the connection if the peer does not answer GetStatus in time, which a peer that is merely busy does.
// gRPC's own pings would not do: TensorFlow's server takes frequent ones for abuse.
func (p *Peer) watch() {
	defer p.watchAgain()
	p.mutex.Lock()
	connection, waiting := p.connection, p.waiting > 0
	p.mutex.Unlock()
	if waiting && connection != nil {
		ctx, release := context.WithTimeout(context.Background(), p.dialer.Patience*3/4)
		const method = "/" + wire.WorkerService + "/GetStatus"
		err := p.channel.Invoke(ctx, method, new(clusterpb.GetStatusRequest), new(clusterpb.Empty))
		release()
		if status.CodeOf(wire.FromRPC(p.Address, err)) == status.DeadlineExceeded {
			_ = connection.Close() // It may be closed already.
		}
	}
}

// watchAgain schedules the next watch, if replies are still due.
func (p *Peer) watchAgain() {
	p.mutex.Lock()
	p.watched = false
	p.mutex.Unlock()
	p.expect(0)
}

// Status returns the devices of the peer.
func (p *Peer) Status(ctx context.Context, options ...grpc.CallOption) ([]*clusterpb.DeviceAttributes, error) {
	reply := new(clusterpb.GetStatusResponse)
	err := p.Call(ctx, wire.WorkerService, "GetStatus", new(clusterpb.GetStatusRequest), reply, options...)
	return reply.DeviceAttributes, err
}

// RecvTensor returns a reference to the next tensor that the peer sends under key in the step, or nil for a dead one.
func (p *Peer) RecvTensor(
	cancelled *cancel.Manager, home wire.Home, step int64, key rendezvous.Key,
) (*tensor.Tensor, error) {
	ctx, release := cancelled.Context(context.Background())
	defer release()
	reply := new(clusterpb.RecvTensorResponse)
	bulk := &wire.Bulk{Message: reply, Path: wire.Received}
	defer bulk.Release()
	request := &clusterpb.RecvTensorRequest{StepId: step, RendezvousKey: key.String(), RequestId: rand.Int64() | 1}
	if err := p.Call(ctx, wire.WorkerService, "RecvTensor", request, bulk); err != nil || reply.IsDead {
		return nil, err
	}
	return home.Decode(reply.Tensor, bulk.Content)
}
