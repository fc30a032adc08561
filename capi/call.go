package capi

import (
	"libtfgo/capi/handle"
	"libtfgo/internal/spawn"
	"libtfgo/internal/warn"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/run/eager"
)

type token = handle.Token

var errDeletedMeanwhile = status.Invalidf("another thread has deleted the object during the call")

func callAt(address uintptr) *call { return at[call](address) }

// begin recycles the objects that the thread has deleted in C since its last call into Go.
func (c *call) begin() {
	if c.caller.deletedCount != 0 {
		c.caller.recycleDeleted()
	}
}

// giveWay comes before a call's real work, so that a thread which calls back to back cannot keep others waiting.
func (c *call) giveWay() {
	if !c.inCallback() {
		c.caller.turn.GiveWay()
	}
}

// catch, when deferred, makes whatever is thrown or panics the failure of the named C function.
func (c *call) catch(function string) {
	if value := recover(); value != nil {
		err := status.Recovered(value)
		free(uintptr(c.message))
		c.code, c.message = status.CodeOf(err), tryCString(function+": "+err.Error())
	}
}

// inCallback reports whether the library has called the code that makes this call. That code may be part of the very
// work that the call would wait for.
func (c *call) inCallback() bool { return c.caller.callbackDepth != 0 }

// finish runs a function that closes an object and waits for its work. In a callback it does not wait for the function.
func (c *call) finish(ending func()) {
	if !c.inCallback() {
		ending()
		return
	}
	spawn.Go(func() {
		if err := status.Try(ending); err != nil {
			warn.Printf("closing an object for a callback: %v", err)
		}
	})
}

// reserveStack makes the goroutine's stack grow once, without touching it. A signal handler that lacks SA_ONSTACK runs
// on that stack, and would overflow one of the usual few kilobytes.
//
//go:noinline
func reserveStack(never *byte) {
	if never != nil {
		var room [96 << 10]byte
		room[*never] = 1
		*never = room[*never/2]
	}
}

// threadState belongs to one of the host's threads, and is freed when that thread ends.
type threadState struct {
	eager eager.Thread
	// cancelling lists the managers whose callbacks the thread is running.
	cancelling []*cancel.Manager
	// loading is the library that the thread is loading, which is credited with what the thread registers.
	loading *opLibrary
}

const threadType = "thread"

var threads = handle.NewTable[threadState](threadType)

// thread returns the state of the calling thread, which is made on first use.
func (c *call) thread() *threadState {
	if c.caller.state == 0 {
		c.caller.state = threads.Add(new(threadState))
	}
	state, _ := threads.Get(c.caller.state, "the thread")
	return state
}

// eagerThread returns the calling thread's eager settings, or nil if it has none.
func (c *call) eagerThread() *eager.Thread {
	if c.caller.state == 0 {
		return nil
	}
	return &c.thread().eager
}
