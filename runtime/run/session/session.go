// Package session runs parts of a graph, and holds the graph's variables between runs.
package session

import (
	"cmp"
	"encoding/binary"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"libtfgo/internal/spawn"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/layer"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/graph/exec"
	"libtfgo/runtime/observe/profiler"
	"libtfgo/runtime/observe/stats"
	"libtfgo/runtime/observe/telemetry"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/collective"
	"libtfgo/runtime/state/resource"
)

// Options are what a session is made from.
type Options struct {
	Target string
	Config *tfpb.ConfigProto
	// Folder is where the model comes from, if from anywhere. TFGO_FILE_OPS=0 keeps its ops inside.
	Folder string
	// Confined keeps them inside whatever that variable says.
	Confined bool
	// Precision, if set, outranks Config and TFGO_PRECISION.
	Precision *layer.Precision
}

// Session is safe for concurrent use. It sees the nodes that its graph gains later.
type Session struct {
	Graph   *graph.Graph
	Devices device.Set
	// SoftPlacement lets a node run on the first device when it asks for one that does not exist.
	SoftPlacement atomic.Bool
	// Advise, if set before the session is shared, may add advice to the error of a run.
	Advise func(error) error

	runtime   exec.Runtime
	programs  exec.Cache
	edits     atomic.Uint64
	env       op.Env
	timeoutMs int64
	resources resource.Manager
	closing   cancel.Manager
	// inUse is read-locked by each run, so that Close can wait for them.
	inUse  sync.RWMutex
	staged stagedRuns
}

var errClosed = status.Errorf(status.Cancelled, "the session has been closed")

func (o Options) checkTarget() error {
	if o.Target != "" {
		return status.Errorf(status.NotFound, "no kind of session has the target %q; leave it empty to run in this process",
			o.Target)
	}
	return nil
}

// open has a key for each session that has not been closed.
var open sync.Map

// CloseAll closes the sessions of the target that options name.
func CloseAll(options Options) error {
	if err := options.checkTarget(); err != nil {
		return err
	}
	for s := range open.Range {
		s.(*Session).Close()
	}
	return nil
}

// New returns a session, which must be closed. The graph must outlive it.
func New(g *graph.Graph, options Options) (*Session, error) {
	if err := cmp.Or(options.checkTarget(), simd.CheckSetting(), buffer.ReadLimit()); err != nil {
		return nil, err
	}
	devices, err := device.NewSet(options.Config)
	if err != nil {
		return nil, err
	}
	files, err := fileio.NewAccess(options.Folder)
	if err == nil && options.Confined {
		files, err = fileio.Inside(options.Folder, "the setting that confines the model")
	}
	if err != nil {
		return nil, err
	}
	precision, err := options.choosePrecision()
	if err != nil {
		return nil, err
	}
	s := &Session{Graph: g, Devices: devices, timeoutMs: options.Config.GetOperationTimeoutInMs()}
	s.SoftPlacement.Store(options.Config.GetAllowSoftPlacement())
	s.runtime.Library, s.runtime.Devices, s.runtime.SoftPlacement = &g.Library, devices, &s.SoftPlacement
	s.env = op.Env{
		Team:   parallel.NewTeam(int(options.Config.GetIntraOpParallelismThreads())),
		Device: devices[0], Resources: &s.resources, Functions: &s.runtime, Collectives: new(collective.Task), Files: files,
		Precision: precision, Setup: &op.Setup{Config: options.Config, Library: &g.Library},
	}
	s.env.Team.Cancel = &s.closing
	s.edits.Store(g.Edits())
	open.Store(s, nil)
	return s, nil
}

// Cancel ends the runs under way, and refuses new ones. It does not wait.
func (s *Session) Cancel() { s.closing.Cancel(errClosed) }

// Team returns the threads that a caller may use to prepare a run. It is never cancelled.
func (s *Session) Team() parallel.Team { return parallel.Team{Limit: s.env.Team.Limit} }

// Close cancels the runs under way, waits for them, and destroys the variables. It may be called again.
func (s *Session) Close() {
	s.Cancel()
	open.Delete(s)
	s.inUse.Lock()
	defer s.inUse.Unlock()
	s.staged.close()
	s.programs.Clear()
	s.runtime.Close() // An iterator may call functions in the background until it is destroyed.
	s.resources.Close()
}

// CheckOpen returns an error once the session is closed.
func (s *Session) CheckOpen() error { return s.closing.Err() }

// Files returns the files that the session's ops may use.
func (s *Session) Files() *fileio.Access { return s.env.Files }

// Forget drops what has been prepared for earlier runs. The variables stay.
func (s *Session) Forget() {
	s.programs.Clear()
	s.runtime.Reset()
}

// Run is one call of a session.
type Run struct {
	graph.Request
	// Values holds a tensor for each feed. The caller keeps its references.
	Values  []*tensor.Tensor
	Options *tfpb.RunOptions
	// Cancel, if set, ends the run when it is cancelled.
	Cancel *cancel.Manager
	// Once says that no such run will follow, so nothing is worth keeping for it.
	Once bool
	// Files, if set, are those that the run may use in place of the session's.
	Files *fileio.Access
}

// Run returns a reference to each fetch, and the metadata that the options ask for, or nil.
func (s *Session) Run(run Run) (results []*tensor.Tensor, metadata *tfpb.RunMetadata, err error) {
	if !s.inUse.TryRLock() { // Only Close holds it, perhaps on this thread, which is then in a deallocator.
		return nil, nil, errClosed
	}
	start, span := time.Now(), profiler.Begin(profiler.Run, "SessionRun", "SessionRun")
	defer func() {
		s.inUse.RUnlock()
		span.End()
		telemetry.SessionRan(start, err)
	}()
	program, err := s.program(run)
	if err != nil {
		return nil, nil, err
	}
	defer program.Release()
	env := s.env
	env.Files = cmp.Or(run.Files, env.Files)
	if run.Cancel != nil {
		env.Team.Cancel = new(cancel.Manager)
		defer env.Team.Cancel.Follow(&s.closing)()
		defer env.Team.Cancel.Follow(run.Cancel)()
	}
	if timeout := cmp.Or(max(run.Options.GetTimeoutInMs(), 0), s.timeoutMs); timeout > 0 {
		defer s.limitTime(&env, timeout)()
	}
	if run.Options.GetTraceLevel() != tfpb.RunOptions_NO_TRACE {
		env.Stats = &stats.Collector{}
		env.Stats.Collect(true, false)
		defer func() {
			metadata = cmp.Or(metadata, &tfpb.RunMetadata{})
			metadata.StepStats = env.Stats.Export().GetStepStats()
		}()
	}
	if run.Options.GetOutputPartitionGraphs() {
		def, err := program.Describe(&env, run.Values)
		if err != nil {
			return nil, nil, err
		}
		metadata = &tfpb.RunMetadata{PartitionGraphs: []*tfpb.GraphDef{def}}
	}
	args := make([]*tensor.Tensor, len(run.Values))
	for i, value := range run.Values {
		args[i] = value.Retain()
	}
	defer tensor.ReleaseAll(args)
	results, err = program.Run(&env, args)
	if err != nil && s.Advise != nil {
		err = s.Advise(err)
	}
	return results, metadata, err
}

// longestTimeoutMs keeps a duration from overflowing. It is about 140 years.
const longestTimeoutMs = 1 << 42

func (s *Session) limitTime(env *op.Env, ms int64) (stop func()) {
	deadline := new(cancel.Manager)
	unfollow := deadline.Follow(env.Team.Cancel)
	timer := spawn.After(time.Duration(min(ms, longestTimeoutMs))*time.Millisecond, func() {
		deadline.Cancel(status.Errorf(status.DeadlineExceeded, "the run did not end within its timeout of %d ms", ms))
	})
	env.Team.Cancel = deadline
	return func() {
		timer.Stop()
		unfollow()
	}
}

// program returns the program for a run, which the caller must release.
func (s *Session) program(run Run) (*exec.Program, error) {
	if err := s.check(run.Request); err != nil {
		return nil, err
	}
	if edits := s.Graph.Edits(); s.edits.Load() != edits {
		s.Forget()
		s.edits.Store(edits)
	}
	prepare := func() (*exec.Program, error) {
		body, err := s.extract(run.Request)
		if err != nil {
			return nil, err
		}
		return s.runtime.Prepare(body, exec.Options{Once: run.Once})
	}
	if run.Once {
		return prepare()
	}
	var room [128]byte
	key := appendKey(room[:0], run.Request)
	return s.programs.Get(unsafe.String(&key[0], len(key)), prepare)
}

func (s *Session) extract(request graph.Request) (*graph.Body, error) {
	s.Graph.RLock()
	defer s.Graph.RUnlock()
	return s.Graph.Extract(request)
}

func (s *Session) check(request graph.Request) error {
	if err := s.closing.Err(); err != nil {
		return err
	}
	if len(request.Fetches) == 0 && len(request.Targets) == 0 {
		return status.Invalidf("a run needs at least one output to fetch or one operation to run")
	}
	for _, target := range request.Targets {
		if err := s.Graph.CheckNode(target); err != nil {
			return err
		}
	}
	if err := cmp.Or(s.Graph.CheckOutputs(request.Feeds...), s.Graph.CheckOutputs(request.Fetches...)); err != nil {
		return status.Invalidf("%v", err)
	}
	return nil
}

func appendKey(key []byte, request graph.Request) []byte {
	for _, outputs := range [][]graph.Output{request.Feeds, request.Fetches} {
		key = binary.AppendVarint(key, int64(len(outputs)))
		for _, o := range outputs {
			key = binary.AppendVarint(binary.AppendVarint(key, int64(o.Node.ID)), int64(o.Index))
		}
	}
	for _, target := range request.Targets {
		key = binary.AppendVarint(key, int64(target.ID))
	}
	return key
}
