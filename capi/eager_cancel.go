package capi

import (
	"slices"

	"libtfgo/capi/handle"
	"libtfgo/runtime/base/cancel"
)

var cancellationManagers = handle.NewTable[cancel.Manager]("TFE_CancellationManager")

// cancelCallback is a TFE_CancelCallback.
type cancelCallback struct{ function, context uintptr }

func TFE_NewCancellationManager() *cancel.Manager { return new(cancel.Manager) }

func TFE_DeleteCancellationManager(c *call, manager token) {
	if deleted := cancellationManagers.Delete(manager, "manager"); deleted != nil && deleted.HasCallbacks() {
		TFE_CancellationManagerStartCancel(c, deleted)
	}
}

func TFE_OpSetCancellationManager(o *cOp, manager *cancel.Manager) { o.Cancel = manager }

func TFE_CancellationManagerStartCancel(c *call, manager *cancel.Manager) {
	thread := c.thread()
	thread.cancelling = append(thread.cancelling, manager)
	defer func() {
		thread.cancelling = slices.Delete(thread.cancelling, len(thread.cancelling)-1, len(thread.cancelling))
	}()
	manager.Cancel(cancel.ErrCancelled)
}

func TFE_CancellationManagerIsCancelled(manager *cancel.Manager) bool {
	select {
	case <-manager.Finished():
		return true
	default:
		return false
	}
}

func TFE_CancellationManagerIsCancelling(manager *cancel.Manager) bool {
	return manager.Err() != nil && !TFE_CancellationManagerIsCancelled(manager)
}

func TFE_CancellationManagerGetToken(manager *cancel.Manager) cancel.Token { return manager.NewToken() }

func TFE_CancellationManagerRegisterCallback(
	manager *cancel.Manager, id cancel.Token, given *cancelCallback, _ cString,
) bool {
	callback := *given
	return manager.Register(id, func() { callCallback(callback.function, callback.context) })
}

func TFE_CancellationManagerTryDeregisterCallback(manager *cancel.Manager, id cancel.Token) bool {
	return manager.TryDeregister(id)
}

func TFE_CancellationManagerDeregisterCallback(c *call, manager *cancel.Manager, id cancel.Token) bool {
	if manager.TryDeregister(id) {
		return true
	}
	if !slices.Contains(c.thread().cancelling, manager) { // A callback would wait for itself.
		<-manager.Finished()
	}
	return false
}
