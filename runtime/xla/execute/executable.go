// Package execute runs stored XLA programs on one or several replicas. Loading a program binds each of its steps to a
// loop for this CPU.
package execute

import (
	"slices"
	"sync"
	"unsafe"

	"libtfgo/internal/slicex"
	"libtfgo/internal/spawn"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/program"
)

// Executable is a compiled module. Any number of threads may use it at once. A run may pack weights outside the Go
// heap, so call Unload after the last one.
type Executable struct {
	declared program.Signature
	// constants is a part of stored.
	stored, constants []byte
	shared            []*Constant
	lock              sync.Mutex // Guards loaded.
	loaded            *loadedSteps

	arguments, results int // Leaves.
	// staging has, for each alias, the part of the scratch memory in which a result waits to replace its argument.
	staging      []extent
	scratchBytes int
}

// extent is a part of the scratch memory.
type extent struct{ offset, bytes int }

// Call is one replica's part in a run. The caller owns all the memory. Each array is in its shape's layout and is
// aligned to its element; the pointer of an empty one may be nil.
type Call struct {
	Team parallel.Team
	// Arguments has the leaves of all the parameters, in order. They are only read.
	Arguments []unsafe.Pointer
	// Results has the leaves of the result, which lie apart from each other and from the arguments. The exception
	// is donation: the result of an Alias may be the very memory of its argument. That memory is written only once
	// no replica can fail any more.
	Results []unsafe.Pointer
	// Scratch has ScratchBytes bytes, aligned to buffer.Alignment. With nil, the run allocates them.
	Scratch unsafe.Pointer
}

// Load returns the executable that Marshal stored, without compiling. Damaged bytes are INVALID_ARGUMENT, and those
// of an unknown format version FAILED_PRECONDITION. It keeps no reference to data.
func Load(data []byte) (_ *Executable, err error) {
	defer status.Catch(&err)
	status.Check(program.CheckEnvelope(data))
	stored := program.AlignedBytes(len(data))
	copy(stored, data)
	return Open(stored), nil
}

// Open returns the executable of what Program.Encode has returned, and keeps those bytes. It throws if they are
// malformed. The shared constants are the spaces after those of the result; a program that has any cannot be stored.
func Open(stored []byte, shared ...*Constant) *Executable {
	p := decode(stored, shared)
	results := p.Result.Leaves()
	e := &Executable{
		declared: p.Signature, stored: stored, constants: p.Constants,
		shared: shared, scratchBytes: p.ArenaBytes,
		arguments: hlo.Tuple(p.Parameters...).NumLeaves(), results: len(results),
	}
	e.loaded = e.load(p.Steps)
	for _, alias := range e.declared.Aliases {
		bytes := results[alias.Result].Bytes()
		e.staging = append(e.staging, extent{e.scratchBytes, bytes})
		e.scratchBytes += program.AlignUp(bytes)
	}
	return e
}

func decode(stored []byte, shared []*Constant) *program.Program {
	return program.Decode(stored, slicex.Map(shared, func(c *Constant) int { return len(c.Data) })...)
}

// Marshal returns bytes that Load accepts on any CPU. Equal modules and options give equal bytes.
func (e *Executable) Marshal() []byte { return slices.Clone(e.stored) }

// Parameters returns the shapes of the arguments, with their layouts.
func (e *Executable) Parameters() []hlo.Shape { return e.declared.Parameters }

// Result returns the shape of the result, with its layouts.
func (e *Executable) Result() hlo.Shape { return e.declared.Result }

// Replicas returns how many calls a run takes.
func (e *Executable) Replicas() int { return e.declared.Replicas }

// Aliases returns the module's pairs of results and arguments. No result or argument is in two.
func (e *Executable) Aliases() []hlo.Alias { return e.declared.Aliases }

// ScratchBytes returns the size of the arena in which one replica keeps its temporaries. It may be zero.
func (e *Executable) ScratchBytes() int { return e.scratchBytes }

// ProgramBytes returns the size of the steps and constants. It is positive.
func (e *Executable) ProgramBytes() int { return len(e.stored) }

// Unload drops the loaded steps and their packed weights, and keeps their stored form. The next run loads them again,
// without compiling.
func (e *Executable) Unload() {
	e.lock.Lock()
	defer e.lock.Unlock()
	if e.loaded != nil {
		e.loaded.release()
		e.loaded = nil
	}
}

// Run runs replica r with calls[r], all together, and returns when all are done. If one fails, all do, and no
// argument has changed. One replica runs on the calling thread.
func (e *Executable) Run(calls ...Call) (err error) {
	defer status.Catch(&err)
	if len(calls) != e.declared.Replicas {
		return status.Invalidf("the executable has %d replicas, and is run with %d", e.declared.Replicas, len(calls))
	}
	loaded := e.acquire()
	defer loaded.release()
	frames := make([]frame, len(calls))
	for r, call := range calls {
		if len(call.Arguments) != e.arguments || len(call.Results) != e.results {
			return status.Invalidf("the executable takes %d arrays and gives %d, and replica %d has %d and %d",
				e.arguments, e.results, r, len(call.Arguments), len(call.Results))
		}
		if call.Scratch == nil && e.scratchBytes > 0 {
			scratch := buffer.NewScratch[byte](e.scratchBytes)
			defer scratch.Free()
			call.Scratch = scratch.Pointer()
		}
		frames[r] = frame{spaces: e.spacesFor(call), team: call.Team, replica: r}
	}
	if len(frames) == 1 {
		frames[0].peers = alone{}
		loaded.run(&frames[0])
	} else {
		status.Check(runTogether(loaded.run, frames))
	}
	for r, call := range calls {
		e.commit(call, frames[r].spaces[program.FirstArgumentSpace+e.arguments:])
	}
	return nil
}

func addressOf(data []byte) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(data)) }

func (e *Executable) spacesFor(call Call) []unsafe.Pointer {
	count := program.FirstArgumentSpace + e.arguments + e.results + len(e.shared)
	spaces := make([]unsafe.Pointer, program.FirstArgumentSpace, count)
	spaces[program.SpaceConstants], spaces[program.SpaceArena] = addressOf(e.constants), call.Scratch
	spaces = append(append(spaces, call.Arguments...), call.Results...)
	for _, constant := range e.shared {
		spaces = append(spaces, addressOf(constant.Data))
	}
	for i, alias := range e.declared.Aliases {
		if call.Results[alias.Result] == call.Arguments[alias.Argument] && e.staging[i].bytes > 0 {
			spaces[program.FirstArgumentSpace+e.arguments+alias.Result] = unsafe.Add(call.Scratch, e.staging[i].offset)
		}
	}
	return spaces
}

// commit moves the results that have waited over their donated arguments.
func (e *Executable) commit(call Call, computed []unsafe.Pointer) {
	for i, alias := range e.declared.Aliases {
		if to, from := call.Results[alias.Result], computed[alias.Result]; to != from {
			moveBytes(to, from, e.staging[i].bytes)
		}
	}
}

func runTogether(run routine, frames []frame) error {
	var running spawn.Group
	m, failure := newMeeting(len(frames)), new(cancel.Manager)
	for r := range frames {
		f := &frames[r]
		if f.team.Cancel != nil {
			defer failure.Follow(f.team.Cancel)()
		}
		f.peers, f.team.Cancel = m, failure
		running.Go(func() {
			err := status.Try(func() { run(f) })
			m.leave(err)
			if err != nil {
				failure.Cancel(err)
			}
		})
	}
	running.Wait()
	return m.err
}
