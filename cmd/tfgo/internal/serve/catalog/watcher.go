package catalog

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"libtfgo/cmd/tfgo/internal/serve/servable"
	"libtfgo/monitoring"
	"libtfgo/proto/servingpb"
	"libtfgo/runtime/base/status"
)

// A load may fail for a passing cause, such as a lack of memory. So it is tried again even if no file has changed.
const retryTime, mostRetries = time.Minute, 5

var failedLoads = monitoring.Must(monitoring.Default.NewCounter("/tfgo/serve/failed_loads",
	"Attempts to load a version that have failed.", "model", "version"))

// watcher brings a shelf into line with the model's folder. One goroutine uses it at a time.
type watcher struct {
	*shelf
	options Options
	// only is set if the path is one model, and no folder of versions.
	only *folder
	// started is false during the first look, which loads what it finds without waiting.
	started bool
	// seen has the fingerprints of the last look.
	seen     map[int64]string
	failures map[int64]failure
	// complaint is what was last said of a folder without versions.
	complaint string
}

type failure struct {
	err         error
	fingerprint string
	at          time.Time
	retries     int
}

func newWatcher(source Source, options Options) *watcher {
	w := &watcher{
		shelf:   &shelf{Source: source, coming: map[int64]*servingpb.ModelVersionStatus{}},
		options: options, failures: map[int64]failure{},
	}
	if source.isOneModel() {
		_, number := Identify(source.Path)
		w.only = &folder{number, source.Path}
	}
	return w
}

// start loads the first versions.
func (w *watcher) start(ctx context.Context) error {
	w.look(ctx)
	w.started = true
	failed := slices.Sorted(maps.Keys(w.failures))
	switch {
	case len(w.current()) > 0:
		for _, number := range failed {
			w.logFailure(number)
		}
	case len(failed) > 0 && w.only != nil:
		return w.failures[w.only.number].err
	case len(failed) > 0:
		highest := slices.Max(failed)
		return fmt.Errorf("no version of the model %q can be loaded; version %d: %w",
			w.Name, highest, w.failures[highest].err)
	case w.options.Poll == 0 || !w.MayBeEmpty:
		return fmt.Errorf("the model %q: %s", w.Name, w.complaint)
	default:
		w.options.Log("%s: %s; waiting for one", w.Name, w.complaint)
	}
	return ctx.Err()
}

func (w *watcher) watch(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(w.options.Poll):
			w.look(ctx)
		}
	}
}

// look loads the highest versions that can serve, and then unloads the others. It never leaves the model without a
// version, even if the folder has gone.
func (w *watcher) look(ctx context.Context) {
	var chosen []*loaded
	seen := map[int64]string{}
	for _, f := range w.folders() {
		if len(chosen) == w.Latest || ctx.Err() != nil {
			break
		}
		seen[f.number] = f.fingerprint()
		if version := w.consider(ctx, f, seen[f.number]); version != nil {
			chosen = append(chosen, version)
		}
	}
	if len(chosen) > 0 {
		w.keepOnly(chosen)
	}
	w.seen = seen
	maps.DeleteFunc(w.failures, func(number int64, _ failure) bool { return seen[number] == "" })
	w.forget(func(number int64) bool { return seen[number] != "" })
}

// folders returns the versions that the policy allows, the highest first.
func (w *watcher) folders() []folder {
	var all []folder
	var err error
	if w.only != nil {
		all = []folder{*w.only}
	} else {
		all, err = numberedIn(w.Path)
	}
	all = slices.DeleteFunc(all, func(f folder) bool { return !w.allows(f.number) })
	complaint := ""
	switch {
	case err != nil:
		complaint = err.Error()
	case len(all) == 0 && w.Only != nil:
		complaint = fmt.Sprintf("%q has none of the versions %v", w.Path, w.Only)
	case len(all) == 0:
		complaint = fmt.Sprintf("%q has no version, which is a folder with a number as its name", w.Path)
	}
	if w.started && complaint != "" && complaint != w.complaint {
		w.options.Log("%s: %s", w.Name, complaint)
	}
	w.complaint = complaint
	return all
}

// consider returns the version that serves for a folder, or nil. It loads files that are new or changed once they have
// stood still from one look to the next, since they may be in the middle of being copied.
func (w *watcher) consider(ctx context.Context, f folder, fingerprint string) *loaded {
	var serving *loaded
	for _, version := range w.current() {
		if version.Number == f.number {
			serving = version
		}
	}
	last := w.failures[f.number]
	hasFailed := last.fingerprint == fingerprint
	switch {
	case serving != nil && serving.fingerprint == fingerprint:
		return serving
	case hasFailed && (last.retries == mostRetries || time.Since(last.at) < retryTime):
		return serving
	case w.started && w.seen[f.number] != fingerprint:
		w.announce(f.number, servingpb.ModelVersionStatus_START, nil)
		return serving
	}
	version, err := w.load(ctx, f, fingerprint)
	if err == nil {
		delete(w.failures, f.number)
		return version
	}
	failed := failure{err: err, fingerprint: fingerprint, at: time.Now()}
	if hasFailed {
		failed.retries = last.retries + 1
	}
	w.failures[f.number] = failed
	failedLoads.Cell(w.Name, strconv.FormatInt(f.number, 10)).Add(1)
	w.announce(f.number, servingpb.ModelVersionStatus_END, err)
	if w.started && ctx.Err() == nil {
		w.logFailure(f.number)
	}
	return serving
}

// load lets a version serve, unless its files change meanwhile.
func (w *watcher) load(ctx context.Context, f folder, fingerprint string) (_ *loaded, err error) {
	defer status.Catch(&err)
	w.announce(f.number, servingpb.ModelVersionStatus_LOADING, nil)
	version := &loaded{fingerprint: fingerprint}
	version.Version = status.Must(servable.Open(ctx, w.Name, f.number, f.path, w.options.Options))
	if f.fingerprint() != fingerprint {
		version.Close()
		return nil, status.Errorf(status.Aborted, "the files of %q changed while they were being loaded", f.path)
	}
	w.add(version)
	w.options.Log("%s: version %d serves, from %s", w.Name, f.number, f.path)
	return version, nil
}

func (w *watcher) logFailure(number int64) {
	w.options.Log("%s: version %d cannot be loaded: %v", w.Name, number, w.failures[number].err)
}
