package service

import (
	"cmp"
	"fmt"
	"unsafe"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/xla/execute"
)

// DefaultDevice asks Run for the device of the build options.
const DefaultDevice = -1

// Argument is a buffer for one parameter. A successful run empties it if it is donated.
type Argument struct {
	*Buffer
	Donate bool
}

// Run runs an executable of one replica.
func (e *Executable) Run(ordinal int, arguments []Argument) (*Buffer, error) {
	return e.RunUntil(nil, ordinal, arguments)
}

// RunUntil is Run for a run that stop may cancel.
func (e *Executable) RunUntil(stop *cancel.Manager, ordinal int, arguments []Argument) (_ *Buffer, err error) {
	defer status.Catch(&err)
	status.Check(cmp.Or(e.CheckCounts(len(arguments), 1), stop.Err()))
	d := e.home
	if ordinal != DefaultDevice {
		d = status.Must(e.Service().Device(ordinal))
	}
	launch := status.Must(e.Prepare(d, arguments, stop))
	return launch.Finish(Execute(launch))
}

// CheckCounts returns an error unless e has that many parameters and replicas.
func (e *Executable) CheckCounts(arguments, replicas int) error {
	if replicas != e.Replicas() {
		return status.Invalidf("the executable has %d replicas, which run together, and the call is for %d",
			e.Replicas(), replicas)
	}
	if arguments != len(e.Parameters()) {
		return status.Invalidf("the executable takes %d arguments, and %d were given", len(e.Parameters()), arguments)
	}
	return nil
}

// RunReplicated runs replica r on device r with arguments[r]. If one fails, all do.
func (e *Executable) RunReplicated(stop *cancel.Manager, arguments [][]Argument) (results []*Buffer, err error) {
	if err := cmp.Or(e.CheckCounts(len(e.Parameters()), len(arguments)), stop.Err()); err != nil {
		return nil, err
	}
	var launches []*Launch
	for replica := range arguments {
		launch, failure := e.Prepare(&e.Service().devices[replica], arguments[replica], stop)
		if failure != nil {
			err = fmt.Errorf("replica %d: %w", replica, failure)
			break
		}
		launches = append(launches, launch)
	}
	if err == nil {
		err = Execute(launches...)
	}
	for _, launch := range launches {
		if result, err := launch.Finish(err); err == nil {
			results = append(results, result)
		}
	}
	return results, err
}

// Launch is one replica's part in a run, with all the memory that it needs. Finish must end it.
type Launch struct {
	executable *Executable
	device     *Device
	call       execute.Call
	visit      visit
	donated    []*Buffer
	// Each of these holds a pin.
	inputs, outputs []array
	scratch         array
}

// Prepare checks the arguments, loads the program, and takes the memory for a run that stop may cancel.
func (e *Executable) Prepare(d *Device, arguments []Argument, stop *cancel.Manager) (*Launch, error) {
	l := &Launch{executable: e.Retain(), device: d, call: execute.Call{Team: d.service.team}}
	l.call.Team.Cancel = stop
	err := status.Try(func() {
		status.Check(l.takeArguments(arguments))
		l.visit = status.Must(d.load(e))
		status.Check(l.takeResults(arguments))
		l.takeScratch()
	})
	if err != nil {
		_, err = l.Finish(err)
		return nil, err
	}
	return l, nil
}

func (l *Launch) takeArguments(arguments []Argument) error {
	e := l.executable
	if err := e.CheckCounts(len(arguments), e.Replicas()); err != nil {
		return err
	}
	// Claiming first makes any other mention of a donated buffer fail, whichever comes earlier.
	for i, argument := range arguments {
		err := argument.checkDevice(l.device)
		if want := e.Parameters()[i]; err == nil && !argument.shape.Equal(want) {
			err = status.Invalidf("the buffer is %v, and the executable was compiled for %v", argument.shape, want)
		}
		if err == nil && argument.Donate {
			if err = argument.claim(claimed); err == nil {
				l.donated = append(l.donated, argument.Buffer)
			}
		}
		if err != nil {
			return fmt.Errorf("argument %d: %w", i, err)
		}
	}
	l.inputs, l.call.Arguments = make([]array, 0, len(e.arguments)), make([]unsafe.Pointer, 0, len(e.arguments))
	for i, argument := range arguments {
		if argument.Donate {
			l.pinInputs(argument.Buffer)
		} else if err := argument.read(func() { l.pinInputs(argument.Buffer) }); err != nil {
			return fmt.Errorf("argument %d: %w", i, err)
		}
	}
	for _, alias := range e.program.Aliases() {
		if alias.Must && !arguments[alias.Parameter].Donate {
			return status.Invalidf("argument %d must be donated: the module marks it MUST_ALIAS", alias.Parameter)
		}
	}
	return nil
}

func (l *Launch) pinInputs(b *Buffer) {
	for _, a := range b.arrays {
		l.inputs, l.call.Arguments = append(l.inputs, a), append(l.call.Arguments, a.pin())
	}
}

// isReusable reports whether nobody but the run will read an array of a donated buffer again.
func isReusable(a array, of *Buffer) bool {
	known := 2 // The buffer's reference, and the run's pin.
	if of.exposed != nil {
		known++
	}
	if a.expiring {
		known++
	}
	return a.block != nil && a.block.References() == known
}

func (l *Launch) takeResults(arguments []Argument) error {
	e := l.executable
	l.outputs, l.call.Results = make([]array, len(e.results)), make([]unsafe.Pointer, len(e.results))
	for _, alias := range e.program.Aliases() {
		argument, input := arguments[alias.Parameter], l.inputs[alias.Argument]
		sameLayout := e.results[alias.Result].Equal(e.arguments[alias.Argument])
		if argument.Donate && sameLayout && isReusable(input, argument.Buffer) {
			l.outputs[alias.Result], l.call.Results[alias.Result] = array{block: input.block}, input.pin()
		}
	}
	for i, shape := range e.results {
		if l.outputs[i].block == nil {
			if err := l.take(shape.Bytes(), &l.outputs[i], &l.call.Results[i]); err != nil {
				return fmt.Errorf("allocating the result %v: %w", shape, err)
			}
		}
	}
	return nil
}

// take allocates an array whose only reference is a pin.
func (l *Launch) take(size int, a *array, address *unsafe.Pointer) (err error) {
	*a, err = l.device.allocate(size)
	*address = a.pin()
	a.release()
	return err
}

// takeScratch allocates the temporaries, or throws.
func (l *Launch) takeScratch() {
	var err error
	size, allocator := l.executable.program.ScratchBytes(), l.executable.allocator
	if allocator == nil || size == 0 {
		err = l.take(size, &l.scratch, &l.call.Scratch)
	} else {
		l.call.Scratch = allocator.Allocate(l.device.ordinal, size, buffer.Alignment)
		err = checkAllocated(l.call.Scratch)
	}
	if err != nil {
		status.Throw(fmt.Errorf("allocating %d bytes of temporaries: %w", size, err))
	}
}

func checkAllocated(data unsafe.Pointer) error {
	switch {
	case data == nil:
		return status.Errorf(status.ResourceExhausted, "the device allocator returned NULL")
	case uintptr(data)%buffer.Alignment != 0:
		return status.Invalidf("the device allocator returned %p, which is not aligned to %d", data, buffer.Alignment)
	}
	return nil
}

// Execute runs one launch for each replica, in order. Their executables must have one Digest.
func Execute(launches ...*Launch) error {
	calls := make([]execute.Call, len(launches))
	for replica, l := range launches {
		calls[replica] = l.call
	}
	return launches[0].executable.program.Run(calls...)
}

// Finish takes the outcome of Execute, or the reason for not calling it, and returns that or the result.
func (l *Launch) Finish(outcome error) (result *Buffer, err error) {
	e := l.executable
	if outcome == nil {
		result = &Buffer{device: l.device, shape: e.Result(), arrays: make([]array, 0, len(l.outputs))}
		result.addShared(l.outputs)
	}
	for _, pinned := range [...][]array{{l.scratch}, l.outputs, l.inputs} {
		for _, a := range pinned {
			a.unpin()
		}
	}
	if e.allocator != nil && l.call.Scratch != nil {
		e.allocator.Deallocate(l.device.ordinal, l.call.Scratch, e.program.ScratchBytes())
	}
	for _, b := range l.donated {
		if outcome == nil {
			b.Close()
		} else {
			b.unclaim()
		}
	}
	if l.visit.residence != nil {
		l.visit.end(outcome == nil)
	}
	e.Release()
	return result, outcome
}
