package reshard

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/resource"
	"libtfgo/runtime/xla/service"
)

// replica is the state of one op: its device, and the programs that it has yet to run there.
type replica struct {
	host   *Host
	env    *op.Env
	device *service.Device
	// due holds a reference to each program. The other replicas wait for this one at the first, unless a run
	// has failed for them all.
	due       []*service.Executable
	allFailed bool
}

// plan adds a program of a cache entry to those that are due, if the entry has one.
func (r *replica) plan(key Key, target Target) (program *service.Executable, err error) {
	if r.host == nil {
		r.host, err = HostOf(r.env.Resources)
		if err != nil {
			return nil, err
		}
	}
	if program, err = r.host.Fetch(key, target); program == nil {
		return nil, err
	}
	r.due = append(r.due, program)
	ordinal := r.env.Device.Name.ID
	if program.Replicas() > 1 && ordinal >= program.Replicas() {
		return nil, status.Invalidf("the program has %d replicas, and none runs on CPU:%d", program.Replicas(), ordinal)
	}
	r.device, err = r.host.Service.Device(ordinal)
	return program, err
}

// end is deferred, to run after the throws have been caught. It reports a failure to the replicas that would wait for
// this one for ever.
func (r *replica) end(err *error) {
	if *err != nil && len(r.due) > 0 && !r.allFailed {
		r.host.excuse(r.due[0], r.env.Device.Name.ID, *err)
	}
	for _, program := range r.due {
		program.Release()
	}
}

// checkLocal refuses a variable of another device where there are replicas: two that shared one would each hold up
// the other.
func checkLocal(env *op.Env, handles ...*resource.Handle) error {
	for _, handle := range handles {
		if handle.Device.Name.ID == env.Device.Name.ID {
			continue
		}
		if host, err := HostOf(env.Resources); err == nil && host.Service.Replicas() > 1 {
			return status.Invalidf("the variable %v is on %s, and each replica needs its own: this is %s",
				handle, handle.Device.FullName, env.Device.FullName)
		}
	}
	return nil
}

// run runs the next program that is due on one source for each of its arrays.
func (r *replica) run(noun string, sources []service.Source) (*service.Buffer, error) {
	program := r.due[0]
	leaves, _ := program.Leaves()
	if err := checkSources(noun, sources, leaves); err != nil {
		return nil, err
	}
	// These buffers are the op's own. What they share with others is never written over.
	arguments := make([]service.Argument, len(program.Parameters()))
	defer func() {
		for _, argument := range arguments {
			argument.Close()
		}
	}()
	for i, shape := range program.Parameters() {
		count := shape.NumLeaves()
		assembled, err := r.device.Assemble(shape, sources[:count])
		if err != nil {
			return nil, err
		}
		arguments[i], sources = service.Argument{Buffer: assembled, Donate: true}, sources[count:]
	}
	launch, err := program.Prepare(r.device, arguments, r.env.Team.Cancel)
	if err != nil {
		return nil, err
	}
	result, err := launch.Finish(r.host.meet(program, r.device.Ordinal(), launch, r.env.Team.Cancel))
	r.due, r.allFailed = r.due[1:], err != nil
	program.Release()
	return result, err
}
