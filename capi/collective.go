package capi

import (
	"context"
	"math"
	"time"

	"libtfgo/capi/handle"
	"libtfgo/proto/clusterpb"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/cluster/server"
	"libtfgo/runtime/cluster/wire"
	"libtfgo/runtime/run/eager"
	"libtfgo/runtime/state/collective"
)

var remoteAccesses = handle.NewTable[collective.Access]("TF_CollectiveRemoteAccess")

func TFE_EnableCollectiveOps(ctx *eager.Context, serialized []byte) {
	protectSignalHandlers()
	status.Check(server.EnableCollectives(ctx, parse[clusterpb.ServerDef](serialized), wire.TLSFromEnvironment()))
}

func TFE_AbortCollectiveOps(ctx *eager.Context, reason cStatus) {
	ctx.Env().Collectives.Abort(reason.err())
}

func TFE_CollectiveOpsCheckPeerHealth(ctx *eager.Context, task string, milliseconds int64) {
	timeout := time.Duration(min(max(milliseconds, 0), math.MaxInt32)) * time.Millisecond
	status.Check(ctx.Env().Collectives.CheckPeer(context.Background(), task, timeout))
}

func TF_NewCollectiveRemoteAccessDistributed(ctx *eager.Context, step int64) *collective.Access {
	return ctx.Env().Collectives.Access(step)
}

func TF_DeleteCollectiveRemoteAccessDistributed(access token) {
	if deleted := remoteAccesses.Delete(access, "access"); deleted != nil {
		deleted.Close()
	}
}

func TF_CollectiveRemoteAccessStartAbort(access *collective.Access, reason cStatus) {
	access.Abort(reason.err())
}

func TF_CollectiveRemoteAccessPostToPeer(
	access token, key, from cString, t, cancellation token, done, userData uintptr,
) {
	post := func(a *collective.Access, interrupt *cancel.Manager, end func(error)) {
		a.Post(key.copy("key"), from.copy("from_device"), valueOf(alone, t, "from_tensor"), interrupt, end)
	}
	beginTransfer(access, cancellation, done, userData, post)
}

func TF_CollectiveRemoteAccessRecvFromPeer(access token, peerDevice, peerTask cString, isLocal bool, key, to cString,
	t, cancellation token, done, userData uintptr,
) {
	receive := func(a *collective.Access, interrupt *cancel.Manager, end func(error)) {
		from := collective.Source{Device: peerDevice.copy("peer_device"), Local: isLocal}
		if !isLocal {
			from.Task = peerTask.copy("peer_task")
		}
		a.Receive(from, key.copy("key"), to.copy("to_device"), valueOf(alone, t, "to_tensor"), interrupt, end)
	}
	beginTransfer(access, cancellation, done, userData, receive)
}

// transfer starts a transfer to or from a peer, which calls end with its outcome.
type transfer func(a *collective.Access, interrupt *cancel.Manager, end func(error))

// beginTransfer reports a bad argument through the caller's callback, like any other failure.
func beginTransfer(access, cancellation token, done, userData uintptr, begin transfer) {
	required[byte](done, "done")
	end := func(err error) { callTransferDone(done, userData, err) }
	err := status.Try(func() {
		a, _ := remoteAccesses.Get(access, "access")
		var interrupt *cancel.Manager
		if cancellation != 0 {
			interrupt, _ = cancellationManagers.Get(cancellation, "cancellation")
		}
		begin(a, interrupt, end)
	})
	if err != nil {
		end(err)
	}
}
