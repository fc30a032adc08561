package catalog

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"libtfgo/cmd/tfgo/internal/serve/servable"
	"libtfgo/internal/slicex"
	"libtfgo/internal/spawn"
	"libtfgo/monitoring"
	"libtfgo/proto/servingpb"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
)

// keptEnds is how many versions that have been unloaded still show in the status.
const keptEnds = 16

var available = monitoring.Must(monitoring.Default.NewBoolGauge("/tfgo/serve/available",
	"Whether a version serves.", "model", "version"))

// loaded is a version in memory.
type loaded struct {
	*servable.Version
	// fingerprint is that of the files which it was loaded from.
	fingerprint string
	users       sync.WaitGroup
}

// shelf holds the versions of one model. Requests read it, and only its watcher changes it.
type shelf struct {
	Source
	unloading spawn.Group

	mutex sync.RWMutex
	// versions are those that serve, the highest first.
	versions []*loaded
	// coming has the state of the versions that wait, are being loaded, or have failed.
	coming map[int64]*servingpb.ModelVersionStatus
	// going has that of the versions that have served, oldest first.
	going []*servingpb.ModelVersionStatus
}

func stateOf(number int64, state servingpb.ModelVersionStatus_State, err error) *servingpb.ModelVersionStatus {
	outcome := &servingpb.StatusProto{ErrorCode: servingpb.Code(status.CodeOf(err))}
	if err != nil {
		outcome.ErrorMessage = strings.ToValidUTF8(err.Error(), "?")
	}
	return &servingpb.ModelVersionStatus{Version: number, State: state, Status: outcome}
}

// acquire returns the version that has the number, or the highest for nil, with one more user. It may return nil.
func (s *shelf) acquire(number *int64) *loaded {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	for _, version := range s.versions {
		if number == nil || *number == version.Number {
			version.users.Add(1)
			return version
		}
	}
	return nil
}

func (s *shelf) current() []*loaded {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	return s.versions
}

func (s *shelf) serving() []string {
	return slicex.Map(s.current(), func(version *loaded) string { return version.Digits })
}

func (s *shelf) labelNames() []string { return slices.Sorted(maps.Keys(s.Labels)) }

// report returns the state of the version that has the number, or of all for nil.
func (s *shelf) report(number *int64) []*servingpb.ModelVersionStatus {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	states := map[int64]*servingpb.ModelVersionStatus{}
	for _, state := range s.going {
		states[state.Version] = state
	}
	maps.Copy(states, s.coming)
	for _, version := range s.versions {
		states[version.Number] = stateOf(version.Number, servingpb.ModelVersionStatus_AVAILABLE, nil)
	}
	if number != nil {
		maps.DeleteFunc(states, func(other int64, _ *servingpb.ModelVersionStatus) bool { return other != *number })
	}
	return slices.SortedFunc(maps.Values(states), func(a, b *servingpb.ModelVersionStatus) int {
		return cmp.Compare(b.Version, a.Version)
	})
}

// announce sets the state of a version that does not serve yet.
func (s *shelf) announce(number int64, state servingpb.ModelVersionStatus_State, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.coming[number] = stateOf(number, state, err)
}

// forget drops the announcements of the versions that are no longer of interest.
func (s *shelf) forget(isWanted func(number int64) bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	maps.DeleteFunc(s.coming, func(number int64, _ *servingpb.ModelVersionStatus) bool { return !isWanted(number) })
}

// add lets a version serve at once, in place of any other of its number.
func (s *shelf) add(version *loaded) {
	others := slices.DeleteFunc(slices.Clone(s.current()), func(v *loaded) bool { return v.Number == version.Number })
	s.keepOnly(append(others, version))
}

// keepOnly makes these the versions that serve. Any other is freed once its last request has ended.
func (s *shelf) keepOnly(versions []*loaded) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, old := range s.versions {
		if !slices.Contains(versions, old) {
			s.unload(old)
		}
	}
	s.versions = slices.SortedFunc(slices.Values(versions), func(a, b *loaded) int {
		return cmp.Compare(b.Number, a.Number)
	})
	for _, version := range versions {
		delete(s.coming, version.Number)
		available.Cell(s.Name, version.Digits).Store(true)
	}
}

// unload starts to free a version. The caller holds the mutex, so no further request can find it.
func (s *shelf) unload(version *loaded) {
	available.Cell(s.Name, version.Digits).Store(false)
	state := stateOf(version.Number, servingpb.ModelVersionStatus_UNLOADING, nil)
	s.going = append(s.going[max(len(s.going)+1-keptEnds, 0):], state)
	s.unloading.Go(func() {
		version.users.Wait()
		version.Close()
		buffer.Trim()
		s.mutex.Lock()
		defer s.mutex.Unlock()
		if at := slices.Index(s.going, state); at >= 0 {
			s.going[at] = stateOf(version.Number, servingpb.ModelVersionStatus_END, nil)
		}
	})
}
