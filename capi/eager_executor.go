package capi

import (
	"libtfgo/capi/handle"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/run/eager"
)

var executors = handle.NewTable[eager.Executor]("TFE_Executor")

// TFE_NewExecutor ignores the parameters that TensorFlow 2.1 did not have: its callers leave garbage in them.
func TFE_NewExecutor(async bool, _ bool, _ int) *eager.Executor { return eager.NewExecutor(async) }

func TFE_DeleteExecutor(executor token)                           { executors.Delete(executor, "executor") }
func TFE_ExecutorIsAsync(executor *eager.Executor) bool           { return executor.Async() }
func TFE_ExecutorWaitForAllPendingNodes(executor *eager.Executor) { status.Check(executor.Wait()) }
func TFE_ExecutorClearError(executor *eager.Executor)             { executor.ClearError() }

func TFE_ContextSetExecutorForThread(c *call, ctx *eager.Context, executor *eager.Executor) {
	c.thread().eager.SetExecutor(ctx, executor)
}

func TFE_ContextGetExecutorForThread(c *call, ctx *eager.Context) *eager.Executor {
	return c.eagerThread().Executor(ctx)
}

func TFE_ContextAsyncWait(c *call, ctx *eager.Context) { status.Check(ctx.AsyncWait(c.eagerThread())) }
