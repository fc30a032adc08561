package session

import (
	"fmt"
	"slices"
	"sync"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/graph/exec"
)

// stagedRuns holds the partial runs that have been set up and have not ended.
type stagedRuns struct {
	mu     sync.Mutex
	byName map[string]*stagedRun
	count  int
}

type stagedRun struct {
	mu      sync.Mutex
	program *exec.Program
	run     *exec.StagedRun
	request graph.Request
	// unfed and unfetched map what is still to come to its index in the request.
	unfed, unfetched map[graph.Output]int
}

func (r *stagedRun) close() {
	r.run.Close()
	r.program.Release()
	r.run = nil
}

func (runs *stagedRuns) close() {
	for _, r := range runs.byName {
		r.close()
	}
	runs.byName = nil
}

func indexes(outputs []graph.Output) map[graph.Output]int {
	index := map[graph.Output]int{}
	for i, o := range outputs {
		index[o] = i
	}
	return index
}

// SetUpPartialRun starts a run whose feeds and fetches are spread over calls of PartialRun, and returns its name.
// The run ends when all have been given and taken.
func (s *Session) SetUpPartialRun(request graph.Request) (string, error) {
	if !s.inUse.TryRLock() {
		return "", errClosed
	}
	defer s.inUse.RUnlock()
	request.Staged = true
	program, err := s.program(Run{Request: request, Once: true})
	if err != nil {
		return "", err
	}
	run, err := program.Stage(&s.env)
	if err != nil {
		program.Release()
		return "", err
	}
	s.staged.mu.Lock()
	defer s.staged.mu.Unlock()
	if s.staged.byName == nil {
		s.staged.byName = map[string]*stagedRun{}
	}
	s.staged.count++
	name := fmt.Sprintf("partial run %d", s.staged.count)
	s.staged.byName[name] = &stagedRun{
		program: program, run: run, request: request, unfed: indexes(request.Feeds), unfetched: indexes(request.Fetches),
	}
	return name, nil
}

// PartialRun feeds and fetches some of what was set up. A call that is refused leaves the run as it was, and an op
// that fails ends it.
func (s *Session) PartialRun(name string, request graph.Request, values []*tensor.Tensor) ([]*tensor.Tensor, error) {
	if !s.inUse.TryRLock() {
		return nil, errClosed
	}
	defer s.inUse.RUnlock()
	if err := s.closing.Err(); err != nil {
		return nil, err
	}
	s.staged.mu.Lock()
	r := s.staged.byName[name]
	s.staged.mu.Unlock()
	if r != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
	}
	if r == nil || r.run == nil {
		return nil, status.Invalidf("%q is not a partial run of this session, or has ended", name)
	}
	if err := r.check(request, values); err != nil {
		return nil, err
	}
	results, err := r.advance(request, values)
	if err != nil || len(r.unfed)+len(r.unfetched) == 0 {
		r.close()
		s.staged.mu.Lock()
		defer s.staged.mu.Unlock()
		delete(s.staged.byName, name)
	}
	return results, err
}

func (r *stagedRun) check(request graph.Request, values []*tensor.Tensor) error {
	var feeding []int
	for i, feed := range request.Feeds {
		index, pending := r.unfed[feed]
		if !pending || slices.Contains(feeding, index) {
			return status.Invalidf("%v was not set up as a feed of this partial run, or has been fed", feed)
		}
		if values[i].DType() != feed.DType().Base() {
			return status.Invalidf("the feed for %v must be %v, got %v", feed, feed.DType().Base(), values[i])
		}
		feeding = append(feeding, index)
	}
	for _, fetch := range request.Fetches {
		index, pending := r.unfetched[fetch]
		if !pending {
			return status.Invalidf("%v was not set up as a fetch of this partial run, or has been fetched", fetch)
		}
		if !r.run.CanFetch(index, feeding) {
			return status.Invalidf("%v cannot be computed from the feeds given so far", fetch)
		}
	}
	for _, target := range request.Targets {
		if !slices.Contains(r.request.Targets, target) {
			return status.Invalidf("%v was not set up as a target of this partial run", target)
		}
	}
	return nil
}

func (r *stagedRun) advance(request graph.Request, values []*tensor.Tensor) (_ []*tensor.Tensor, err error) {
	for i, feed := range request.Feeds {
		r.run.Feed(r.unfed[feed], values[i])
		delete(r.unfed, feed)
	}
	if err := r.run.Advance(); err != nil {
		return nil, err
	}
	results := make([]*tensor.Tensor, len(request.Fetches))
	for i, fetch := range request.Fetches {
		results[i], err = r.run.Fetch(r.unfetched[fetch])
		if err != nil {
			tensor.ReleaseAll(results)
			return nil, err
		}
	}
	for _, fetch := range request.Fetches {
		delete(r.unfetched, fetch)
	}
	return results, nil
}
