package client

import (
	"sync"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/run/eager"
)

// Kept holds the tensors that other tasks have handles to, by op and output. The zero value is ready.
type Kept struct {
	mutex   sync.Mutex
	tensors map[keptKey]eager.Operand
	closed  bool
}

type keptKey struct {
	id     int64
	output int32
}

// Put takes over a reference to a local tensor.
func (k *Kept) Put(id int64, output int32, operand eager.Operand) {
	k.mutex.Lock()
	if k.tensors == nil {
		k.tensors = map[keptKey]eager.Operand{}
	}
	if key := (keptKey{id, output}); !k.closed {
		operand, k.tensors[key] = k.tensors[key], operand
	}
	k.mutex.Unlock()
	operand.Release()
}

// Get returns a new reference.
func (k *Kept) Get(id int64, output int32) (eager.Operand, error) {
	return k.find(keptKey{id, output}, false)
}

// Take returns the reference that was kept.
func (k *Kept) Take(id int64, output int32) (eager.Operand, error) {
	return k.find(keptKey{id, output}, true)
}

func (k *Kept) find(key keptKey, remove bool) (eager.Operand, error) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	operand, ok := k.tensors[key]
	switch {
	case !ok:
		return operand, status.Invalidf("there is no output %d of op %d here: the op has failed or never ran, or the handle was deleted", key.output, key.id)
	case remove:
		delete(k.tensors, key)
		return operand, nil
	}
	return operand.Retain(), nil
}

// Count returns how many tensors are kept.
func (k *Kept) Count() int {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	return len(k.tensors)
}

func (k *Kept) close() {
	k.mutex.Lock()
	tensors := k.tensors
	k.tensors, k.closed = nil, true
	k.mutex.Unlock()
	for _, operand := range tensors {
		operand.Release()
	}
}
