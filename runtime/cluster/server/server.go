// Package server serves TensorFlow's gRPC services.
package server

import (
	"context"
	"net"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"libtfgo/internal/limits"
	"libtfgo/proto/profilerpb"
	"libtfgo/runtime/cluster/address"
	"libtfgo/runtime/cluster/wire"
	"libtfgo/runtime/status"
)

// standingHandlers is how many goroutines wait for calls, with stacks that have grown already.
const standingHandlers = 4

// Server is a running gRPC server. Every server offers the profiler service.
type Server struct{ rpc *grpc.Server }

// Start serves the profiler alone on listener, which it takes over, until Stop.
func Start(listener net.Listener) *Server { return serve(listener, nil) }

// StartSecured is Start on a port of its own, with TLS if the files name any.
func StartSecured(listenOn string, files wire.TLSFiles) (*Server, error) {
	security, err := files.Credentials()
	if err != nil {
		return nil, err
	}
	listener, err := address.Listen(listenOn)
	if err != nil {
		return nil, err
	}
	return serve(listener, security), nil
}

// serve is Start with further services. Nil security means none.
func serve(listener net.Listener, security credentials.TransportCredentials, services ...*grpc.ServiceDesc) *Server {
	rpc := grpc.NewServer(grpc.Creds(security), grpc.ForceServerCodecV2(wire.Codec{}), grpc.MaxRecvMsgSize(limits.MessageBytes),
		grpc.StaticStreamWindowSize(wire.WindowBytes), grpc.StaticConnWindowSize(wire.WindowBytes),
		grpc.ReadBufferSize(wire.BufferBytes), grpc.WriteBufferSize(wire.BufferBytes),
		grpc.NumStreamWorkers(standingHandlers), grpc.UnaryInterceptor(intercept), grpc.WaitForHandlers(true))
	profilerpb.RegisterProfilerServiceServer(rpc, new(profilerService))
	for _, service := range services {
		rpc.RegisterService(service, nil)
	}
	go func() { _ = rpc.Serve(listener) }() // It returns once the listener is closed.
	return &Server{rpc}
}

// Stop closes the port, cancels the calls in progress and waits for them.
func (s *Server) Stop() { s.rpc.Stop() }

// guard gives a handler's error its gRPC code, and keeps a handler's panic from ending the process. It must be deferred.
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
	return grpc.MethodDesc{MethodName: name, Handler: func(_ any, ctx context.Context, decode func(any) error, _ grpc.UnaryServerInterceptor) (_ any, err error) {
		defer guard(&err)
		request := new(Request)
		if err := decode(request); err != nil {
			return nil, err
		}
		return handle(ctx, request)
	}}
}
