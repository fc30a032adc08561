package main

import (
	"sync"
	"unsafe"

	"libtfgo/capi/handle"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/cluster/server"
	"libtfgo/runtime/state/rendezvous"
)

var (
	rendezvousBuilders = handle.NewTable[rendezvousBuilder]("TF_RemoteRendezvousBuilder")
	serverFactories    = handle.NewTable[serverFactory]("TF_GrpcServerFactory")
	transports         = handle.NewTable[cTransport]("TF_GrpcServer")
	// receiving maps the address of each TF_RendezvousDoneCallback that has yet to end to its func(server.Delivery).
	receiving sync.Map
)

type rendezvousBuilder struct{ init, receive, delete uintptr }

type serverFactory struct {
	accept, init, start, stop, join, delete uintptr
	builder                                 rendezvousBuilder
}

// The structs of tfgo/rendezvous_types.h.
type (
	serverContext struct {
		server  token
		context uintptr
	}
	sizedText struct {
		text   cString
		length int
	}
	parsedKey struct {
		source, target, full sizedText
		step                 int64
		address              sizedText
	}
	allocatorAttributes struct {
		onHost, _ bool
		bits      uint32
		_         int32
	}
	rendezvousArgs struct{ _, attributes uintptr }
	doneCallback   struct {
		_, args uintptr
		tensor  token
		status  cStatus
		dead    bool
	}
)

// receiveBlock is one allocation with all that a receive function gets. The texts follow it.
type receiveBlock struct {
	callback   doneCallback
	key        parsedKey
	args       rendezvousArgs
	attributes allocatorAttributes
}

func TF_NewRemoteRendezvousBuilder(initStep, receive, deleteStep uintptr) *rendezvousBuilder {
	required[byte](receive, "receive_from_remote_async_function")
	return &rendezvousBuilder{initStep, receive, deleteStep}
}

func TF_DeleteRemoteRendezvousBuilder(builder token) {
	rendezvousBuilders.Delete(builder, "rendezvous_builder")
}

func TF_NewGrpcServerFactory(accept, initServer, start, stop, join, deleteServer uintptr, builder token) *serverFactory {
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

type cCarrier struct {
	builder rendezvousBuilder
	context uintptr
}

func (c cCarrier) End() { callCallback(c.builder.delete, c.context) }

func (c cCarrier) Receive(step int64, key rendezvous.Key, sourceAddress string, done func(server.Delivery)) {
	full := key.String()
	texts := key.Source + "\x00" + key.Target + "\x00" + full + "\x00" + sourceAddress + "\x00"
	address := tryMalloc(int(unsafe.Sizeof(receiveBlock{})) + len(texts))
	if address == 0 {
		done(server.Delivery{Err: status.Errorf(status.ResourceExhausted, "out of memory for the key %q", full)})
		return
	}
	block, next := at[receiveBlock](address), address+unsafe.Sizeof(receiveBlock{})
	copy(array[byte](next).slice(len(texts), ""), texts)
	take := func(text string) sizedText {
		next += uintptr(len(text) + 1)
		return sizedText{cString(next - uintptr(len(text)+1)), len(text)}
	}
	*block = receiveBlock{
		callback:   doneCallback{args: address + unsafe.Offsetof(block.args)},
		key:        parsedKey{take(key.Source), take(key.Target), take(full), step, take(sourceAddress)},
		args:       rendezvousArgs{attributes: address + unsafe.Offsetof(block.attributes)},
		attributes: allocatorAttributes{onHost: true, bits: 1},
	}
	receiving.Store(address, done)
	callReceive(c.builder.receive, address+unsafe.Offsetof(block.key), block.callback.args, address, c.context)
}

// endReceive reads a callback only once it is known to be one that has not ended.
func endReceive(callback uintptr, read func(*doneCallback) server.Delivery) error {
	done, isPending := receiving.LoadAndDelete(callback)
	if !isPending {
		return status.Invalidf("callback is NULL, has been ended or is not a TF_RendezvousDoneCallback")
	}
	delivery := read(at[doneCallback](callback))
	free(callback)
	done.(func(server.Delivery))(delivery)
	return nil
}

func TF_RendezvousForwardToGrpc(callback uintptr) error {
	return endReceive(callback, func(*doneCallback) server.Delivery { return server.Delivery{Declined: true} })
}

func TF_RendezvousDone(callback uintptr) error {
	return endReceive(callback, func(filled *doneCallback) (d server.Delivery) {
		d.Err = filled.status.err()
		if d.Err != nil || filled.dead {
			return d
		}
		if err := status.Try(func() { d.Value = valueOf(filled.tensor, "the tensor") }); err != nil {
			d.Err = status.Errorf(status.Internal, "the transport has delivered no tensor: %v", err)
		}
		return d
	})
}
