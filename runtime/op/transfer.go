package op

import (
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/state/rendezvous"
)

// TransferKey returns the key, outside all loops, that the attributes of a _Send or a _Recv give.
func TransferKey(values Values) rendezvous.Key {
	return rendezvous.Key{
		Source: string(values["send_device"].GetS()), Target: string(values["recv_device"].GetS()),
		Incarnation: uint64(values["send_device_incarnation"].GetI()), Name: string(values["tensor_name"].GetS()),
	}
}

// Waiting returns a manager for an op that waits. It is cancelled when the run is, or when the context is deleted.
func (e *Env) Waiting() (_ *cancel.Manager, release func()) {
	either := new(cancel.Manager)
	stopFirst, stopSecond := either.Follow(e.Team.Cancel), either.Follow(e.Closing)
	return either, func() {
		stopFirst()
		stopSecond()
	}
}
