package capi

import (
	"libtfgo/capi/handle"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/cluster/server"
)

var (
	rendezvousBuilders = handle.NewTable[rendezvousBuilder]("TF_RemoteRendezvousBuilder")
	serverFactories    = handle.NewTable[serverFactory]("TF_GrpcServerFactory")
	transports         = handle.NewTable[cTransport]("TF_GrpcServer")
)

type rendezvousBuilder struct{ init, receive, delete uintptr }

type serverFactory struct {
	accept, init, start, stop, join, delete uintptr
	builder                                 rendezvousBuilder
}

// serverContext is a TF_ServerContext.
type serverContext struct {
	server  token
	context uintptr
}

func TF_NewRemoteRendezvousBuilder(initStep, receive, deleteStep uintptr) *rendezvousBuilder {
	required[byte](receive, "receive_from_remote_async_function")
	return &rendezvousBuilder{initStep, receive, deleteStep}
}

func TF_DeleteRemoteRendezvousBuilder(builder token) {
	rendezvousBuilders.Delete(builder, "rendezvous_builder")
}

func TF_NewGrpcServerFactory(
	accept, initServer, start, stop, join, deleteServer uintptr, builder token,
) *serverFactory {
	required[byte](accept, "accept_function")
	factory := &serverFactory{accept: accept, init: initServer, start: start, stop: stop, join: join, delete: deleteServer}
	if builder != 0 {
		given, _ := rendezvousBuilders.Get(builder, "rendezvous_builder")
		factory.builder = *given
	}
	return factory
}

func TF_DeleteGrpcServerFactory(factory token) { serverFactories.Delete(factory, "server_factory") }

func TF_RegisterGrpcServerFactory(label string, factory *serverFactory) {
	server.RegisterFactory(label, factory)
}

func (f *serverFactory) Accepts(protocol string) bool {
	text := newArray(append([]byte(protocol), 0))
	defer free(uintptr(text))
	return callAccept(f.accept, cString(text))
}

func (f *serverFactory) NewTransport(task *server.Task) (_ server.Transport, err error) {
	defer status.Catch(&err)
	t := &cTransport{factory: f, task: task, shared: newArray(make([]serverContext, 1))}
	shared := t.shared.orNil()
	shared.server = transports.Add(t)
	shared.context, err = callServerInit(f.init, shared.server)
	if err != nil {
		t.free()
		return nil, err
	}
	return t, nil
}

// cTransport is a TF_GrpcServer.
type cTransport struct {
	factory *serverFactory
	task    *server.Task
	shared  array[serverContext]
	texts   cStrings
}

func (t *cTransport) Start() error { return callServerStage(t.factory.start, t.shared.orNil()) }
func (t *cTransport) Stop() error  { return callServerStage(t.factory.stop, t.shared.orNil()) }
func (t *cTransport) Join() error  { return callServerStage(t.factory.join, t.shared.orNil()) }

func (t *cTransport) Delete() {
	callCallback(t.factory.delete, t.shared.orNil().context)
	t.free()
}

func (t *cTransport) free() {
	transports.TryDelete(t.shared.orNil().server)
	free(uintptr(t.shared))
	t.texts.free()
}

func (t *cTransport) BeginStep() server.Carrier {
	builder := t.factory.builder
	if builder.receive == 0 {
		return nil
	}
	return cCarrier{builder, callStepInit(builder.init, uintptr(t.shared))}
}

func TF_GrpcServerTaskName(t *cTransport) cString { return t.texts.get(t.task.Name.String()) }
func TF_GrpcServerAddress(t *cTransport) cString  { return t.texts.get(t.task.Address) }

func TF_GrpcServerRecvLocalAsync(given token, step int64, key array[byte], keyLength int, done, userData uintptr) {
	required[byte](done, "done")
	err := status.Try(func() {
		t, _ := transports.Get(given, "server")
		t.task.RecvLocalAsync(step, string(key.slice(keyLength, "full_key")), func(value *tensor.Tensor, err error) {
			var made token
			if value != nil {
				err = status.Try(func() { made = newTensor(value) })
				value.Release()
			}
			callRecvLocalDone(done, userData, made, err)
		})
	})
	if err != nil {
		callRecvLocalDone(done, userData, 0, err)
	}
}
