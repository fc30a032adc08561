package client

import (
	"sync"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/run/eager"
)

// Kept holds the tensors that other tasks have handles to, by the id of their op and the number of their output. The
// zero value is ready.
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
	if !k.closed {
		key := keptKey{id, output}
		operand, k.tensors[key] = k.tensors[key], operand
	}
	k.mutex.Unlock()
	operand.Release()
}

// Get returns a new reference to a tensor, which stays.
func (k *Kept) Get(id int64, output int32) (eager.Operand, error) {
	return k.find(keptKey{id, output}, false)
}

// Take removes a tensor, and hands over the reference to it.
func (k *Kept) Take(id int64, output int32) (eager.Operand, error) {
	return k.find(keptKey{id, output}, true)
}

func (k *Kept) find(key keptKey, remove bool) (eager.Operand, error) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	operand, ok := k.tensors[key]
	switch {
	case !ok:
		return operand, status.Invalidf(
			"there is no output %d of op %d here: the op has failed or never ran, or the handle was deleted", key.output, key.id)
	case remove:
		delete(k.tensors, key)
		return operand, nil
	}
	return operand.Retain(), nil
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
