package service

import (
	"crypto/sha256"
	"sync"
	"sync/atomic"
	"unsafe"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/xla/compile"
	"libtfgo/runtime/xla/execute"
	"libtfgo/runtime/xla/hlo"
)

// Allocator is a caller's source of temporaries. Allocate returns nil if it has none.
type Allocator interface {
	Allocate(device, size, alignment int) unsafe.Pointer
	Deallocate(device int, data unsafe.Pointer, size int)
}

// BuildOptions are ExecutableBuildOptions.
type BuildOptions struct {
	// Result has the layouts that are wanted. Nil means row-major.
	Result   *hlo.Shape
	Replicas int
	// Device is where an executable of one replica runs by default.
	Device int
	// Allocator, unless it is nil, takes the arena's place for temporaries.
	Allocator Allocator
}

// DefaultBuildOptions returns the options for one replica on device 0.
func DefaultBuildOptions() BuildOptions { return BuildOptions{Replicas: 1} }

// Executable is a counted reference to a program of one service.
type Executable struct {
	program   *execute.Executable
	home      *Device
	allocator Allocator
	// These are the leaves of the program's shapes.
	arguments, results []hlo.Shape

	digest   func() Digest
	refs     atomic.Int32
	loadedOn map[*Device]*residence // Guarded by the service's loading.
}

// Digest is equal for programs that were compiled from the same module, layouts and replica count.
type Digest [sha256.Size]byte

// Compile is CompileExecutables. Nil arguments are row-major.
func (s *Service) Compile(module []byte, arguments []hlo.Shape, options BuildOptions) (*Executable, error) {
	home, err := s.Device(options.Device)
	if err != nil {
		return nil, err
	}
	if options.Replicas < 1 || options.Replicas > s.replicas {
		return nil, status.Invalidf("the number of replicas must be from 1 to the service's, %d, got %d",
			s.replicas, options.Replicas)
	}
	wanted := compile.Options{Arguments: arguments, Result: options.Result, Replicas: options.Replicas}
	program, err := compile.Compile(module, wanted)
	if err != nil {
		return nil, err
	}
	return newExecutable(program, home, options.Allocator), nil
}

// CompileAot is CompileAotResults.
func (s *Service) CompileAot(module []byte, arguments []hlo.Shape, options BuildOptions) ([]byte, error) {
	e, err := s.Compile(module, arguments, options)
	if err != nil {
		return nil, err
	}
	defer e.Release()
	return e.program.Marshal(), nil
}

// Load returns the executable in bytes from CompileAot. Of the options, it reads the device and the allocator.
func (s *Service) Load(stored []byte, options BuildOptions) (*Executable, error) {
	home, err := s.Device(options.Device)
	if err != nil {
		return nil, err
	}
	program, err := execute.Load(stored)
	if err != nil {
		return nil, err
	}
	if program.Replicas() > s.replicas {
		return nil, status.Errorf(status.FailedPrecondition,
			"the program has %d replicas, and the service has %d", program.Replicas(), s.replicas)
	}
	return newExecutable(program, home, options.Allocator), nil
}

func newExecutable(program *execute.Executable, home *Device, allocator Allocator) *Executable {
	e := &Executable{
		program: program, home: home, allocator: allocator, loadedOn: map[*Device]*residence{},
		arguments: hlo.Tuple(program.Parameters()...).Leaves(), results: program.Result().Leaves(),
		digest: sync.OnceValue(func() Digest { return sha256.Sum256(program.Marshal()) }),
	}
	return e.Retain()
}

// Service returns the service that compiled or loaded e.
func (e *Executable) Service() *Service { return e.home.service }

// Parameters returns the shapes of the arguments, with their layouts.
func (e *Executable) Parameters() []hlo.Shape { return e.program.Parameters() }

// Result returns the shape of the result, with its layouts.
func (e *Executable) Result() hlo.Shape { return e.program.Result() }

// Leaves returns the arrays of all the parameters, and those of the result.
func (e *Executable) Leaves() (arguments, results []hlo.Shape) { return e.arguments, e.results }

// Replicas returns how many copies run together.
func (e *Executable) Replicas() int { return e.program.Replicas() }

// Digest returns what identifies the program.
func (e *Executable) Digest() Digest { return e.digest() }

// Retain adds a reference and returns e. Like Release, it allows nil.
func (e *Executable) Retain() *Executable {
	if e != nil {
		e.refs.Add(1)
	}
	return e
}

// Release drops a reference. The last one unloads the program from every device.
func (e *Executable) Release() {
	if e == nil || e.refs.Add(-1) > 0 {
		return
	}
	e.Service().loading.Lock()
	defer e.Service().loading.Unlock()
	for _, r := range e.loadedOn {
		r.flush()
	}
}
