package server

import (
	"libtfgo/internal/warn"
	"libtfgo/proto/clusterpb"
	"libtfgo/runtime/cluster/wire"
	"libtfgo/runtime/run/eager"
	"libtfgo/runtime/state/rendezvous"
)

// EnableCollectives makes a context the task that def names, with a server of its own, until it is closed. Its ops stay
// local, but its collectives reach the other tasks. It leaves any task that it was in.
func EnableCollectives(local *eager.Context, def *clusterpb.ServerDef, files wire.TLSFiles) error {
	if _, err := wire.Addresses(def); err != nil {
		return err
	}
	local.Leave() // The old server may have the port.
	t, err := NewTask(def, files)
	if err != nil {
		return err
	}
	step := &rendezvous.Step{Table: new(rendezvous.Table)}
	local.Enter(eager.Task{Devices: t.Devices, Resources: &t.resources, Rendezvous: step, Collectives: &t.Collectives, Leave: func() {
		step.Abort(errStopped)
		if err := t.Close(); err != nil {
			warn.Printf("stopping the server of %v: %v", t.Name, err)
		}
	}})
	if err = t.Start(); err != nil {
		local.Leave()
	}
	return err
}

// learnRanks lets collectives reach the tasks that a client lists, which the task's own ServerDef may not.
func (t *Task) learnRanks(def *clusterpb.ServerDef) {
	if addresses, err := wire.Addresses(def); err == nil { // The context reports a malformed one.
		t.Ranks.Learn(t.Dialer, addresses)
	}
}
