package capi

import (
	"math"
	"time"

	"google.golang.org/protobuf/encoding/prototext"

	"libtfgo/proto/clusterpb"
	"libtfgo/runtime/base/messages"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/cluster/client"
	"libtfgo/runtime/cluster/server"
	"libtfgo/runtime/cluster/wire"
	"libtfgo/runtime/run/eager"
)

func TFE_GetServerDef(text string) array[cBuffer] {
	def := new(clusterpb.ServerDef)
	if err := messages.UnmarshalText([]byte(text), def, prototext.UnmarshalOptions{}); err != nil {
		// INTERNAL is the code that TensorFlow gives.
		status.Throw(status.Errorf(status.Internal, "the text is not a ServerDef: %v", err))
	}
	return newBuffer(def)
}

func membership(keepAlive int, serialized []byte, timeoutMs int64) client.Membership {
	return client.Membership{
		Def: parse[clusterpb.ServerDef](serialized), KeepAlive: keepAlive,
		Timeout: time.Duration(min(max(timeoutMs, 0), math.MaxInt64/int64(time.Millisecond))) * time.Millisecond,
	}
}

func TFE_ContextSetServerDef(ctx *eager.Context, keepAlive int, serialized []byte) {
	TFE_ContextSetServerDefWithTimeoutAndRetries(ctx, keepAlive, serialized, 0, 0, false)
}

func TFE_ContextSetServerDefWithTimeout(
	ctx *eager.Context, keepAlive int, serialized []byte, timeoutMs int64, clearExisting bool,
) {
	TFE_ContextSetServerDefWithTimeoutAndRetries(ctx, keepAlive, serialized, timeoutMs, 0, clearExisting)
}

func TFE_ContextSetServerDefWithTimeoutAndRetries(
	ctx *eager.Context, keepAlive int, serialized []byte, timeoutMs int64, retries int, clearExisting bool,
) {
	protectSignalHandlers()
	members := membership(keepAlive, serialized, timeoutMs)
	members.ClearExisting = clearExisting
	for ; ; retries-- {
		err := server.Lead(ctx, members, wire.TLSFromEnvironment())
		if code := status.CodeOf(err); retries <= 0 || code != status.DeadlineExceeded && code != status.Unavailable {
			status.Check(err)
			return
		}
	}
}

// clusterOf throws unless the context leads a cluster.
func clusterOf(ctx *eager.Context) *client.Cluster {
	cluster, ok := ctx.Cluster().(*client.Cluster)
	if !ok {
		status.Refusef("the context is in no cluster; call TFE_ContextSetServerDef first")
	}
	return cluster
}

func TFE_ContextUpdateServerDef(ctx *eager.Context, keepAlive int, serialized []byte) {
	TFE_ContextUpdateServerDefWithTimeout(ctx, keepAlive, serialized, 0)
}

func TFE_ContextUpdateServerDefWithTimeout(ctx *eager.Context, keepAlive int, serialized []byte, timeoutMs int64) {
	status.Check(clusterOf(ctx).Lead(membership(keepAlive, serialized, timeoutMs)))
}

func TFE_ContextCheckAlive(ctx *eager.Context, task string) bool {
	return status.Must(clusterOf(ctx).IsAlive(task))
}

func TFE_GetContextId(ctx *eager.Context) uint64 {
	if cluster, ok := ctx.Cluster().(*client.Cluster); ok {
		return cluster.ID
	}
	return 0
}

func TFE_ContextOptionsSetMirroringPolicy(options *eager.Options, policy eager.Mirroring) {
	status.Check(policy.Check())
	options.Mirroring = policy
}

func TFE_ContextSetThreadLocalMirroringPolicy(c *call, ctx *eager.Context, policy eager.Mirroring) {
	status.Check(policy.Check())
	c.thread().eager.SetMirroring(ctx, policy)
}

func TFE_ContextGetMirroringPolicy(c *call, ctx *eager.Context) eager.Mirroring {
	return c.eagerThread().Mirroring(ctx)
}

func TFE_ContextOptionsSetLazyRemoteInputsCopy(options *eager.Options, lazy bool) {
	options.CopyRemoteInputs = !lazy
}
