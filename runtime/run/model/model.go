package model

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"sync"
	"sync/atomic"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/compute/layer"
	"libtfgo/runtime/run/session"
)

// Settings say how to load a model. The zero value suits most.
type Settings struct {
	// Tags choose among the graphs of a SavedModel. Nil means the only graph, or else that for serving.
	Tags []string
	// Threads is the most threads that one op uses, or 0 for all.
	Threads int
	// Precision is the narrowest type in which float32 layers may multiply. If it is nil, TFGO_PRECISION decides.
	Precision *layer.Precision
	// Confined keeps the model's ops from all files outside its own folder, as TFGO_FILE_OPS=0 does.
	Confined bool
}

// Model is a graph whose variables have been restored. It is safe for concurrent use.
type Model struct {
	*Graph

	loader  loader
	runners map[string]*Runner
	closed  atomic.Bool
	// assets are the files that the graph names and that were there, as seen from the model's folder.
	assets []string
	// release frees the graph, if the model is its only user.
	release func()

	// saving is held by Save, and guards the folder that it last wrote.
	saving         sync.Mutex
	lastSaved      string
	checkLastSaved func() error
}

// Open finds the model at path and loads it. The model must be closed.
func Open(path string, settings Settings) (*Model, error) {
	stored, err := Inspect(path)
	if err != nil {
		return nil, err
	}
	var m *Model
	g, err := stored.Graph(settings.Tags)
	if err == nil {
		m, err = g.Open(settings)
	}
	if err != nil {
		stored.Close()
		return nil, err
	}
	m.release = sync.OnceFunc(stored.Close)
	return m, nil
}

// Open restores the graph's variables and fills its tables. It does not look at the tags of the settings. The model
// must be closed.
func (g *Graph) Open(settings Settings) (*Model, error) {
	if settings.Threads < 0 || settings.Threads > math.MaxInt32 {
		return nil, status.Invalidf("the number of threads is %d, and must be from 1 to %d, or 0 for all",
			settings.Threads, math.MaxInt32)
	}
	imported, err := g.runtimeGraph()
	if err != nil {
		return nil, fmt.Errorf("loading %q: %w", g.Stored.Path, err)
	}
	l, err := newLoader(imported, g.meta, Options{Folder: g.Stored.folder, Session: session.Options{
		Config:    &tfpb.ConfigProto{IntraOpParallelismThreads: int32(settings.Threads)},
		Precision: settings.Precision, Confined: settings.Confined,
	}})
	if err != nil {
		return nil, err
	}
	m := &Model{Graph: g, loader: l, runners: map[string]*Runner{}, release: func() {}}
	if err := status.Try(m.start); err != nil {
		m.Close()
		return nil, cmp.Or(g.Stored.checkUnchanged(),
			fmt.Errorf("loading %q: %w", g.Stored.Path, withProblem(err, g.checkVariables())))
	}
	return m, nil
}

func (m *Model) start() {
	m.loader.initialize()
	status.Check(m.Stored.checkUnchanged())
	for _, s := range m.Signatures() {
		m.runners[s.Name] = m.Bind(s)
	}
	for _, path := range m.loader.assets() {
		if name := status.Must(filepath.Rel(m.Stored.folder, path)); exists(path) && filepath.IsLocal(name) {
			m.assets = append(m.assets, name)
		}
	}
	if !m.hasCheckpoint() {
		problem := m.checkVariables()
		m.loader.session.Advise = func(err error) error { return withProblem(err, problem) }
	}
}

// withProblem adds what is wrong with the model's variables, which the runtime finds only when it reads one.
func withProblem(err error, problem string) error {
	if code := status.CodeOf(err); problem == "" || code == status.InvalidArgument || code == status.Cancelled {
		return err
	}
	return fmt.Errorf("%w; %s", err, problem)
}

// Runner returns the runner of a signature, which is named as for Signature.
func (m *Model) Runner(signature string) (*Runner, error) {
	s, err := m.Signature(signature)
	if err != nil {
		return nil, err
	}
	return m.runners[s.Name], nil
}

// Precision returns the narrowest type in which the model's float32 layers may multiply.
func (m *Model) Precision() layer.Precision { return m.loader.session.Precision() }

// Cancel ends the runs under way, and refuses new ones. It does not wait.
func (m *Model) Cancel() {
	m.closed.Store(true)
	m.loader.session.Cancel()
}

// Close cancels the runs under way, waits for them, and frees the model. It may be called again.
func (m *Model) Close() {
	m.Cancel()
	m.loader.session.Close()
	m.release()
}

func (m *Model) checkOpen() error {
	if m.closed.Load() {
		return status.Errorf(status.FailedPrecondition, "the model %q has been closed", m.Stored.Path)
	}
	return nil
}
