package server

import (
	"math/rand/v2"

	"libtfgo/internal/warn"
	"libtfgo/proto/clusterpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/cluster/client"
	"libtfgo/runtime/cluster/wire"
	"libtfgo/runtime/run/eager"
	"libtfgo/runtime/state/rendezvous"
)

// Lead makes a context the client of a cluster: it becomes the task that the ServerDef names, with a server of its own,
// until it is closed. It leaves any task that it was in.
func Lead(local *eager.Context, members client.Membership, files wire.TLSFiles) (err error) {
	defer status.Catch(&err)
	status.Check(members.Check())
	local.Leave() // The old server may have the port.
	t := status.Must(NewTask(members.Def, files))
	s := &served{Context: local, isOwn: true, cluster: client.NewCluster(t.host(&t.resources), local, rand.Uint64()|1)}
	t.contexts.add(s)
	entered := t.place(s.cluster)
	entered.Leave = func() {
		s.cluster.Close()
		t.closeOrWarn()
	}
	local.Enter(entered)
	if err = t.Start(); err == nil {
		err = s.cluster.Lead(members)
	}
	if err != nil {
		local.Leave()
	}
	return err
}

// EnableCollectives makes a context the task that def names, with a server of its own, until it is closed. Its ops stay
// local, but its collectives reach the other tasks. It leaves any task that it was in.
func EnableCollectives(local *eager.Context, def *clusterpb.ServerDef, files wire.TLSFiles) (err error) {
	defer status.Catch(&err)
	status.Must(wire.Addresses(def))
	local.Leave() // The old server may have the port.
	t := status.Must(NewTask(def, files))
	step := &rendezvous.Step{Table: new(rendezvous.Table)}
	local.Enter(eager.Task{
		Devices: t.Devices, Resources: &t.resources, Rendezvous: step, Collectives: &t.Collectives,
		Leave: func() {
			step.Abort(errStopped)
			t.closeOrWarn()
		},
	})
	if err = t.Start(); err != nil {
		local.Leave()
	}
	return err
}

// closeOrWarn is Close for a context that leaves its task, where no caller takes an error.
func (t *Task) closeOrWarn() {
	if err := t.Close(); err != nil {
		warn.Printf("stopping the server of %v: %v", t.Name, err)
	}
}

// learnRanks lets collectives reach the tasks that a client lists, which the task's own ServerDef may not.
func (t *Task) learnRanks(def *clusterpb.ServerDef) {
	if addresses, err := wire.Addresses(def); err == nil { // The context reports a malformed one.
		t.Ranks.Learn(t.Dialer, addresses)
	}
}
