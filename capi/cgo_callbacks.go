package capi

/*
#include "front/call.h"
#include "tfgo/collective_rma.h"
#include "tfgo/rendezvous_types.h"

// These are in front/, which only the library's own link has.
#pragma weak TF_NewStatus
#pragma weak TF_DeleteStatus
#pragma weak TF_SetStatus
#pragma weak TF_GetCode
#pragma weak TF_Message

static uintptr_t new_status(void) { return (uintptr_t)TF_NewStatus(); }
static void set_status(uintptr_t status, int code, uintptr_t message) {
  TF_SetStatus((TF_Status*)status, (TF_Code)code, (const char*)message);
}
static void delete_status(uintptr_t status) { TF_DeleteStatus((TF_Status*)status); }
static int status_code(uintptr_t status) { return TF_GetCode((TF_Status*)status); }
static uintptr_t status_message(uintptr_t status) { return (uintptr_t)TF_Message((TF_Status*)status); }

static bool call_accept(uintptr_t f, uintptr_t protocol) {
  TFGO_IN_CALLBACK;
  return ((bool (*)(const char*))f)((const char*)protocol);
}

static uintptr_t call_step_init(uintptr_t f, uintptr_t server) {
  TFGO_IN_CALLBACK;
  return (uintptr_t)((void* (*)(void*))f)((void*)server);
}

static uintptr_t call_server_init(uintptr_t f, uintptr_t server, uintptr_t status) {
  TFGO_IN_CALLBACK;
  return (uintptr_t)((void* (*)(const TF_GrpcServer*, TF_Status*))f)((TF_GrpcServer*)server, (TF_Status*)status);
}

static void call_server_stage(uintptr_t f, uintptr_t server, uintptr_t context, uintptr_t status) {
  TFGO_IN_CALLBACK;
  ((void (*)(const TF_GrpcServer*, void*, TF_Status*))f)((TF_GrpcServer*)server, (void*)context, (TF_Status*)status);
}

static void call_receive(uintptr_t f, uintptr_t key, uintptr_t args, uintptr_t callback, uintptr_t context) {
  TFGO_IN_CALLBACK;
  ((void (*)(TF_ParsedKey*, TF_RendezvousArgs*, TF_RendezvousDoneCallback*, void*))f)(
      (TF_ParsedKey*)key, (TF_RendezvousArgs*)args, (TF_RendezvousDoneCallback*)callback, (void*)context);
}

static void call_recv_local_done(uintptr_t f, uintptr_t user_data, uintptr_t tensor, bool dead, uintptr_t status) {
  TFGO_IN_CALLBACK;
  ((TF_RecvLocalDoneCallback)f)((void*)user_data, (TF_Tensor*)tensor, dead, (TF_Status*)status);
}

static void call_transfer_done(uintptr_t f, uintptr_t user_data, uintptr_t status) {
  TFGO_IN_CALLBACK;
  ((TF_CollectiveDoneCallback)f)((void*)user_data, (TF_Status*)status);
}
*/
import "C"

import (
	"unsafe"

	"libtfgo/runtime/base/status"
)

type word = C.uintptr_t

// Each pair must have one layout.
var (
	_ [unsafe.Sizeof(serverContext{})]byte       = [C.sizeof_TF_ServerContext]byte{}
	_ [unsafe.Sizeof(parsedKey{})]byte           = [C.sizeof_TF_ParsedKey]byte{}
	_ [unsafe.Sizeof(rendezvousArgs{})]byte      = [C.sizeof_TF_RendezvousArgs]byte{}
	_ [unsafe.Sizeof(doneCallback{})]byte        = [C.sizeof_TF_RendezvousDoneCallback]byte{}
	_ [unsafe.Sizeof(allocatorAttributes{})]byte = [C.sizeof_struct_TF_RendezvousAllocatorAttributes]byte{}
)

// cStatus is a TF_Status that Go reads, or lends to a function of the caller.
type cStatus uintptr

// err returns nil for TF_OK and for NULL.
func (s cStatus) err() error {
	code := status.Code(C.status_code(word(s)))
	if s == 0 || code == status.OK {
		return nil
	}
	if code < status.OK || code > status.Unauthenticated {
		code = status.Unknown
	}
	return status.Errorf(code, "%s", cString(C.status_message(word(s))).view())
}

// set gives the status the code and the message of err, which may be nil.
func (s cStatus) set(err error) {
	var message cString
	if err != nil {
		message = tryCString(err.Error())
	}
	C.set_status(word(s), C.int(status.CodeOf(err)), word(message))
	free(uintptr(message))
}

// lendStatus gives use a status that holds err, and returns what it holds afterwards.
func lendStatus(err error, use func(cStatus)) error {
	lent := cStatus(C.new_status())
	defer C.delete_status(word(lent))
	lent.set(err)
	use(lent)
	return lent.err()
}

func callAccept(function uintptr, protocol cString) bool {
	return bool(C.call_accept(word(function), word(protocol)))
}

func callStepInit(function, server uintptr) uintptr {
	if function == 0 {
		return 0
	}
	return uintptr(C.call_step_init(word(function), word(server)))
}

func callServerInit(function uintptr, server token) (context uintptr, err error) {
	if function != 0 {
		err = lendStatus(nil, func(s cStatus) {
			context = uintptr(C.call_server_init(word(function), word(server), word(s)))
		})
	}
	return context, err
}

func callServerStage(function uintptr, server *serverContext) error {
	if function == 0 {
		return nil
	}
	return lendStatus(nil, func(s cStatus) {
		C.call_server_stage(word(function), word(server.server), word(server.context), word(s))
	})
}

func callReceive(function, key, args, callback, context uintptr) {
	C.call_receive(word(function), word(key), word(args), word(callback), word(context))
}

func callRecvLocalDone(function, userData uintptr, t token, err error) {
	_ = lendStatus(err, func(s cStatus) { // The callee cannot change the status.
		C.call_recv_local_done(word(function), word(userData), word(t), t == 0 && err == nil, word(s))
	})
}

func callTransferDone(function, userData uintptr, err error) {
	// The callee cannot change the status.
	_ = lendStatus(err, func(s cStatus) { C.call_transfer_done(word(function), word(userData), word(s)) })
}
