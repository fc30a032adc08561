package compile

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"libtfgo/internal/spawn"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/xla/hlo"
)

// Executable is a compiled module. Any number of threads may use it at once. It holds only Go memory but for its
// packed weights, which Unload frees, or else the garbage collector.
type Executable struct {
	signature
	stored []byte
	lock   sync.Mutex // Guards loaded.
	loaded *loadedSteps

	arguments, results int // Leaves.
	// staging has, for each alias, the part of the scratch memory in which a result waits to replace its argument.
	staging      []storage
	scratchBytes int
}

// loadedSteps is a program bound to this CPU.
type loadedSteps struct {
	binder
	run routine
	// users counts the runs in progress, and the executable until it unloads. The last one frees the packed weights.
	users atomic.Int64
	// cleanup frees them if the executable is dropped while it is loaded.
	cleanup runtime.Cleanup
}

// load returns steps with one user.
func load(steps []step) *loadedSteps {
	l := &loadedSteps{binder: binder{weights: map[string]*weights{}}}
	l.run = l.bind(steps)
	l.users.Store(1)
	l.cleanup = runtime.AddCleanup(l, freeWeights, l.weights)
	return l
}

func (l *loadedSteps) release() {
	if l.users.Add(-1) == 0 {
		l.cleanup.Stop()
		freeWeights(l.weights)
	}
}

func freeWeights(all map[string]*weights) {
	for _, w := range all {
		if w.packed != nil {
			w.packed.Free()
		}
	}
}

// acquire returns the loaded steps, which the caller releases.
func (e *Executable) acquire() *loadedSteps {
	e.lock.Lock()
	defer e.lock.Unlock()
	if e.loaded == nil {
		e.loaded = load(decode(e.stored).steps)
	}
	e.loaded.users.Add(1)
	return e.loaded
}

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
// of another format version FAILED_PRECONDITION. It keeps no reference to data.
func Load(data []byte) (*Executable, error) {
	if err := checkEnvelope(data); err != nil {
		return nil, err
	}
	stored := alignedBytes(len(data))
	copy(stored, data)
	return open(stored)
}

func open(stored []byte) (_ *Executable, err error) {
	defer status.Catch(&err)
	p := decode(stored)
	results := p.result.Leaves()
	e := &Executable{
		signature: p.signature, stored: stored, loaded: load(p.steps), scratchBytes: p.arenaBytes,
		arguments: hlo.Tuple(p.parameters...).NumLeaves(), results: len(results),
	}
	for _, alias := range e.aliases {
		bytes := results[alias.Result].Bytes()
		e.staging, e.scratchBytes = append(e.staging, storage{offset: e.scratchBytes, bytes: bytes}), e.scratchBytes+alignUp(bytes)
	}
	return e, nil
}

// Marshal returns bytes that Load accepts on any CPU. Equal modules and options give equal bytes.
func (e *Executable) Marshal() []byte { return slices.Clone(e.stored) }

// Parameters returns the shapes of the arguments, with their layouts.
func (e *Executable) Parameters() []hlo.Shape { return e.parameters }

// Result returns the shape of the result, with its layouts.
func (e *Executable) Result() hlo.Shape { return e.result }

// Replicas returns how many calls a run takes.
func (e *Executable) Replicas() int { return e.replicas }

// Aliases returns the module's pairs of results and arguments. No result or argument is in two.
func (e *Executable) Aliases() []hlo.Alias { return e.aliases }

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
	if len(calls) != e.replicas {
		return status.Invalidf("the executable has %d replicas, and is run with %d", e.replicas, len(calls))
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
		e.commit(call, frames[r].spaces[firstArgumentSpace+e.arguments:])
	}
	return nil
}

func (e *Executable) spacesFor(call Call) []unsafe.Pointer {
	spaces := slices.Concat([]unsafe.Pointer{spaceConstants: unsafe.Pointer(&e.stored[headerBytes]), spaceArena: call.Scratch}, call.Arguments, call.Results)
	for i, alias := range e.aliases {
		if call.Results[alias.Result] == call.Arguments[alias.Argument] && e.staging[i].bytes > 0 {
			spaces[firstArgumentSpace+e.arguments+alias.Result] = unsafe.Add(call.Scratch, e.staging[i].offset)
		}
	}
	return spaces
}

// commit moves the results that have waited over their donated arguments.
func (e *Executable) commit(call Call, computed []unsafe.Pointer) {
	for i, alias := range e.aliases {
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
