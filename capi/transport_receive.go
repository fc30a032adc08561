package capi

import (
	"runtime"
	"slices"
	"sync"
	"unsafe"

	pointer "github.com/mattn/go-pointer"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/cluster/server"
	"libtfgo/runtime/state/rendezvous"
)

// The structs of tfgo/rendezvous_types.h.
type (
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
		// internal is the key under which go-pointer holds the pendingReceive, and nil once the callback has ended.
		internal unsafe.Pointer
		args     uintptr
		tensor   token
		status   cStatus
		dead     bool
	}
)

// receiveBlock is one allocation with the key and the arguments that a receive function gets. The texts follow it.
type receiveBlock struct {
	key        parsedKey
	args       rendezvousArgs
	attributes allocatorAttributes
}

// pendingReceive is what a transport holds through a TF_RendezvousDoneCallback.
type pendingReceive struct {
	done func(server.Delivery)
	// block is the address of the receiveBlock, which is freed when the callback ends.
	block uintptr
}

// callbackPool holds every TF_RendezvousDoneCallback. They do not come from malloc, which would give the address of one
// that has ended to the very next receive: a transport that ends a callback twice would then end that receive.
type callbackPool struct {
	mutex  sync.Mutex
	pinner runtime.Pinner
	chunks []*[callbacksPerChunk]doneCallback
	// fresh are those never used, and ended those that wait to be used again, the oldest first.
	fresh []doneCallback
	ended []*doneCallback
}

const (
	callbacksPerChunk = 1 << 10
	// reuseDistance is how many other callbacks must end before the address of one is used again.
	reuseDistance = 1 << 16
)

var doneCallbacks callbackPool

// begin returns a callback that holds receive.
func (p *callbackPool) begin(receive *pendingReceive, args uintptr) uintptr {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	callback := p.take()
	*callback = doneCallback{internal: pointer.Save(receive), args: args}
	return uintptr(unsafe.Pointer(callback))
}

func (p *callbackPool) take() (callback *doneCallback) {
	if len(p.ended) > reuseDistance {
		callback, p.ended = p.ended[0], p.ended[1:]
		return callback
	}
	if len(p.fresh) == 0 {
		chunk := new([callbacksPerChunk]doneCallback)
		p.pinner.Pin(chunk)
		p.chunks, p.fresh = append(p.chunks, chunk), chunk[:]
	}
	callback, p.fresh = &p.fresh[0], p.fresh[1:]
	return callback
}

// owns reports whether address is that of one of the pool's callbacks, and so is safe to read.
func (p *callbackPool) owns(address uintptr) bool {
	return slices.ContainsFunc(p.chunks, func(chunk *[callbacksPerChunk]doneCallback) bool {
		offset := address - uintptr(unsafe.Pointer(chunk))
		return offset < unsafe.Sizeof(*chunk) && offset%unsafe.Sizeof(chunk[0]) == 0
	})
}

// end frees the callback's key and arguments, and returns what the transport has filled in and who waits for it. It
// throws unless address is that of a callback that has yet to end.
func (p *callbackPool) end(address uintptr) (filled doneCallback, done func(server.Delivery)) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.owns(address) {
		filled = *at[doneCallback](address)
	}
	receive, isPending := pointer.Restore(filled.internal).(*pendingReceive)
	if !isPending {
		status.Refusef("callback is NULL, has been ended or is not a TF_RendezvousDoneCallback")
	}
	callback := at[doneCallback](address)
	*callback = doneCallback{} // The key comes from malloc too, so an ended callback must not keep it.
	p.ended = append(p.ended, callback)
	pointer.Unref(filled.internal)
	free(receive.block)
	return filled, receive.done
}

// cCarrier receives the tensors of one step through the caller's functions.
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
	copy(unsafe.Slice(at[byte](next), len(texts)), texts)
	take := func(text string) sizedText {
		next += uintptr(len(text) + 1)
		return sizedText{cString(next - uintptr(len(text)+1)), len(text)}
	}
	*block = receiveBlock{
		key:        parsedKey{take(key.Source), take(key.Target), take(full), step, take(sourceAddress)},
		args:       rendezvousArgs{attributes: address + unsafe.Offsetof(block.attributes)},
		attributes: allocatorAttributes{onHost: true, bits: 1},
	}
	args := address + unsafe.Offsetof(block.args)
	callback := doneCallbacks.begin(&pendingReceive{done, address}, args)
	callReceive(c.builder.receive, address+unsafe.Offsetof(block.key), args, callback, c.context)
}

func TF_RendezvousForwardToGrpc(callback uintptr) {
	_, done := doneCallbacks.end(callback)
	done(server.Delivery{Declined: true})
}

func TF_RendezvousDone(callback uintptr) {
	filled, done := doneCallbacks.end(callback)
	delivery := server.Delivery{Err: filled.status.err()}
	if delivery.Err == nil && !filled.dead {
		if err := status.Try(func() { delivery.Value = valueOf(alone, filled.tensor, "the tensor") }); err != nil {
			delivery.Err = status.Errorf(status.Internal, "the transport has delivered no tensor: %v", err)
		}
	}
	done(delivery)
}
