package capi

import (
	"libtfgo/capi/handle"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/run/eager"
)

var (
	contextOptions = handle.NewTable[eager.Options]("TFE_ContextOptions")
	contexts       = handle.NewTable[eager.Context]("TFE_Context")
)

func TFE_NewContextOptions() *eager.Options {
	return &eager.Options{Policy: eager.Silent, Mirroring: eager.MirrorAll}
}
func TFE_DeleteContextOptions(options token)                        { contextOptions.Delete(options, "options") }
func TFE_ContextOptionsSetAsync(options *eager.Options, async bool) { options.Async = async }

func TFE_ContextOptionsSetConfig(options *eager.Options, serialized []byte) {
	options.Config = parse[tfpb.ConfigProto](serialized)
}

func TFE_ContextOptionsSetDevicePlacementPolicy(options *eager.Options, policy eager.Policy) {
	status.Check(policy.Check())
	options.Policy = policy
}

func TFE_NewContext(options *eager.Options) *eager.Context {
	protectSignalHandlers()
	return status.Must(eager.NewContext(*options))
}

func TFE_DeleteContext(c *call, ctx token) {
	if deleted := contexts.Delete(ctx, "ctx"); deleted != nil {
		c.finish(deleted.Close)
	}
}

func TFE_ContextListDevices(ctx *eager.Context) *device.Set { return new(ctx.AllDevices()) }
func TFE_ContextClearCaches(ctx *eager.Context)             { ctx.ClearCaches() }
func TFE_ContextStartStep(*eager.Context)                   {}
func TFE_ContextEndStep(*eager.Context)                     {}

func TFE_ContextSetThreadLocalDevicePlacementPolicy(c *call, ctx *eager.Context, policy eager.Policy) {
	status.Check(policy.Check())
	c.thread().eager.SetPolicy(ctx, policy)
}

func TFE_ContextGetDevicePlacementPolicy(c *call, ctx *eager.Context) eager.Policy {
	return c.eagerThread().Policy(ctx)
}

func TFE_ContextSetSoftDevicePlacement(ctx *eager.Context, enable bool) {
	ctx.SoftPlacement.Store(enable)
}
func TFE_ContextSetLogDevicePlacement(ctx *eager.Context, enable bool) {
	ctx.LogPlacement.Store(enable)
}

func TFE_HostAddressSpace(ctx *eager.Context, buf *cBuffer) {
	buf.overwrite([]byte(ctx.Devices()[0].Name.AddressSpace().String()))
}

func TFE_ContextEnableRunMetadata(ctx *eager.Context) { ctx.Stats.Collect(true, true) }
func TFE_ContextEnableGraphCollection(ctx *eager.Context) {
	ctx.Stats.Collect(ctx.Stats.WantsTimes(), true)
}
func TFE_ContextDisableGraphCollection(ctx *eager.Context) {
	ctx.Stats.Collect(ctx.Stats.WantsTimes(), false)
}

func TFE_ContextDisableRunMetadata(ctx *eager.Context) {
	ctx.Stats.Collect(false, false)
	ctx.Stats.Export()
}

func TFE_ContextExportRunMetadata(c *call, ctx *eager.Context, buf *cBuffer) {
	buf.checkEmpty()
	status.Check(c.eagerThread().Executor(ctx).Wait())
	buf.fillWith(ctx.Stats.Export())
}
