// Package server serves TensorFlow's gRPC services.
package server

import (
	"context"
	"net"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"

	"libtfgo/internal/limits"
	"libtfgo/internal/spawn"
	"libtfgo/proto/profilerpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/cluster/address"
	"libtfgo/runtime/cluster/wire"
)

const (
	// standingHandlers is how many goroutines wait for calls, with stacks that have grown already.
	standingHandlers = 4
	// handshakeTime is how long a new connection may take to say that it speaks gRPC.
	handshakeTime = 2 * time.Minute
)

// Server is a running gRPC server. Every server offers the profiler service.
type Server struct {
	rpc *grpc.Server
	// hangUp closes the connections that may still be in their handshake, for which gRPC's Stop would wait.
	hangUp context.CancelFunc
}

// StartSecured opens a port and serves the profiler alone on it until Stop, with TLS if the files name any.
func StartSecured(listenOn string, files wire.TLSFiles) (_ *Server, err error) {
	defer status.Catch(&err)
	security := status.Must(files.Credentials())
	listener := status.Must(address.Listen(listenOn))
	return serve(listener, security, 0), nil
}

// serve takes over listener, and serves the profiler and further services on it. Nil security means none. Patience is
// how long a peer may leave a reply unread; zero means gRPC's 20 seconds.
func serve(
	listener net.Listener, security credentials.TransportCredentials, patience time.Duration,
	services ...*grpc.ServiceDesc,
) *Server {
	rpc := grpc.NewServer(grpc.Creds(security), grpc.ForceServerCodecV2(wire.Codec{}),
		grpc.MaxRecvMsgSize(limits.MessageBytes),
		grpc.StaticStreamWindowSize(wire.WindowBytes), grpc.StaticConnWindowSize(wire.WindowBytes),
		grpc.ReadBufferSize(wire.BufferBytes), grpc.WriteBufferSize(wire.BufferBytes),
		grpc.ConnectionTimeout(handshakeTime), grpc.KeepaliveParams(keepalive.ServerParameters{Timeout: patience}),
		// By default, a peer or proxy that pings more often than every five minutes loses its connection and its calls.
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: time.Nanosecond, PermitWithoutStream: true}),
		grpc.NumStreamWorkers(standingHandlers), grpc.UnaryInterceptor(intercept), grpc.WaitForHandlers(true))
	profilerpb.RegisterProfilerServiceServer(rpc, new(profilerService))
	for _, service := range services {
		rpc.RegisterService(service, nil)
	}
	running, hangUp := context.WithCancel(context.Background())
	spawn.Go(func() { _ = rpc.Serve(closingListener{listener, running}) }) // It returns once the listener is closed.
	return &Server{rpc, hangUp}
}

// closingListener closes its recent connections when running ends. It does not wrap them, since gRPC tunes a socket
// only if it sees one.
type closingListener struct {
	net.Listener
	running context.Context
}

func (l closingListener) Accept() (net.Conn, error) {
	connection, err := l.Listener.Accept()
	if err == nil {
		forget := spawn.OnDone(l.running, func() { _ = connection.Close() }) // It may be closed already.
		spawn.After(handshakeTime, func() { forget() })
	}
	return connection, err
}

// Stop closes the port, cancels the calls in progress and waits for them.
func (s *Server) Stop() {
	s.hangUp()
	s.rpc.Stop()
}

// guard gives a handler's error its gRPC code, and keeps a handler's panic from ending the process. It must be
// deferred.
func guard(err *error) {
	if problem := recover(); problem != nil {
		*err = status.Recovered(problem)
	}
	*err = wire.ToRPC(*err)
}

func intercept(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (_ any, err error) {
	defer guard(&err)
	return handle(ctx, request)
}

// unary describes a method. Its reply is a message or a wire.Marshaler.
func unary[Request any](name string, handle func(context.Context, *Request) (any, error)) grpc.MethodDesc {
	handler := func(_ any, ctx context.Context, decode func(any) error, _ grpc.UnaryServerInterceptor) (_ any, err error) {
		defer guard(&err)
		request := new(Request)
		if err := decode(request); err != nil {
			return nil, err
		}
		return handle(ctx, request)
	}
	return grpc.MethodDesc{MethodName: name, Handler: handler}
}
