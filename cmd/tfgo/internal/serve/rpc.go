package serve

import (
	"context"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	_ "google.golang.org/grpc/encoding/gzip" // Clients may compress.
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/reflection"
	"google.golang.org/protobuf/proto"

	"libtfgo/cmd/tfgo/internal/serve/servable"
	"libtfgo/internal/limits"
	"libtfgo/internal/spawn"
	"libtfgo/proto/servingpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/cluster/wire"
)

const (
	// standingHandlers is how many goroutines wait for calls, with stacks that have grown already.
	standingHandlers = 64
	// windowBytes is how much of a request may be under way unacknowledged. A fixed window spares the pings that would
	// measure one.
	windowBytes = 1 << 20
)

func (s *Server) newRPCServer() *grpc.Server {
	options := []grpc.ServerOption{
		grpc.ForceServerCodecV2(wire.Codec{}), grpc.MaxRecvMsgSize(int(s.options.RequestBytes)),
		grpc.MaxConcurrentStreams(2 * limits.OpenRequests), grpc.ConnectionTimeout(greetingTime),
		grpc.StaticStreamWindowSize(windowBytes), grpc.StaticConnWindowSize(wire.WindowBytes),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: time.Second, PermitWithoutStream: true}),
		grpc.NumStreamWorkers(standingHandlers), grpc.StreamInterceptor(s.untilStop), grpc.WaitForHandlers(true),
	}
	if s.options.TLS != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(s.options.TLS)))
	}
	rpc := grpc.NewServer(options...)
	s.register(rpc, servingpb.PredictionService_ServiceDesc,
		inference(s, "Predict", "predict", (*servable.Version).Predict),
		inference(s, "Classify", "classify", (*servable.Version).Classify),
		inference(s, "Regress", "regress", (*servable.Version).Regress),
		method(s, "MultiInference", "multi_inference", multiInference),
		method(s, "GetModelMetadata", "metadata", metadata))
	s.register(rpc, servingpb.ModelService_ServiceDesc, method(s, "GetModelStatus", "status", modelStatus))
	grpc_health_v1.RegisterHealthServer(rpc, s.health)
	reflection.Register(rpc)
	return rpc
}

// register offers a service with handlers of our own. The generated ones would parse a request before it is admitted.
func (s *Server) register(rpc *grpc.Server, service grpc.ServiceDesc, methods ...grpc.MethodDesc) {
	service.Methods = methods
	rpc.RegisterService(&service, nil)
	s.health.SetServingStatus(service.ServiceName, grpc_health_v1.HealthCheckResponse_SERVING)
}

// method describes an RPC. The label is its name in the metrics.
func method[Request any](
	s *Server, name, label string, answer func(context.Context, *call, *Request) (any, error),
) grpc.MethodDesc {
	handler := func(_ any, ctx context.Context, decode func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
		var reply any
		err := s.handle("grpc", label, func(c *call) (err error) {
			request := new(Request)
			arriving := &arrival{call: c, message: any(request).(proto.Message)}
			if err := decode(arriving); err != nil {
				return wire.FromRPC("receiving the request", err)
			}
			if arriving.err != nil {
				return arriving.err
			}
			reply, err = answer(ctx, c, request)
			return err
		})
		return reply, wire.ToRPC(err)
	}
	return grpc.MethodDesc{MethodName: name, Handler: handler}
}

// arrival parses a request if the server has room for it.
type arrival struct {
	call    *call
	message proto.Message
	// err is kept here, since gRPC would give any error of a codec the code INTERNAL.
	err error
}

// UnmarshalWire implements wire.Unmarshaler.
func (a *arrival) UnmarshalWire(data mem.BufferSlice) error {
	a.err = status.Try(func() {
		status.Check(a.call.hold(data.Len()))
		if err := (wire.Codec{}).Unmarshal(data, a.message); err != nil {
			status.Refusef("the request is not a %s: %v", proto.MessageName(a.message).Name(), err)
		}
		status.Check(a.call.hold(servable.Expanded(a.message)))
	})
	return nil
}

// inference describes an RPC that one version answers.
func inference[Request, Reply any, Pointer interface {
	*Request
	GetModelSpec() *servingpb.ModelSpec
}](
	s *Server, name, label string, run func(*servable.Version, context.Context, Pointer) (Reply, error),
) grpc.MethodDesc {
	return method(s, name, label, func(ctx context.Context, c *call, request *Request) (any, error) {
		version, err := c.version(Pointer(request).GetModelSpec())
		if err != nil {
			return nil, err
		}
		return run(version, ctx, request)
	})
}

func multiInference(ctx context.Context, c *call, request *servingpb.MultiInferenceRequest) (any, error) {
	if len(request.Tasks) == 0 {
		return nil, status.Invalidf("the request has no tasks")
	}
	version, err := c.version(request.Tasks[0].GetModelSpec())
	if err != nil {
		return nil, err
	}
	return version.MultiInference(ctx, request)
}

func metadata(_ context.Context, c *call, request *servingpb.GetModelMetadataRequest) (any, error) {
	version, err := c.version(request.GetModelSpec())
	if err != nil {
		return nil, err
	}
	return version.Metadata(request)
}

func modelStatus(_ context.Context, c *call, request *servingpb.GetModelStatusRequest) (any, error) {
	return c.server.catalog.Status(request.GetModelSpec())
}

// untilStop ends the streams of health and reflection when the server stops. Their clients may never end them.
func (s *Server) untilStop(
	service any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, run grpc.StreamHandler,
) error {
	done := make(chan error, 1)
	spawn.Go(func() { done <- run(service, stream) })
	select {
	case err := <-done:
		return err
	case <-s.stopping:
		return wire.ToRPC(status.Errorf(status.Unavailable, "the server is stopping"))
	}
}
