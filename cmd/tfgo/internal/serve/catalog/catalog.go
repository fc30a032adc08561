// Package catalog keeps the right versions of each model loaded, as their folders come and go.
package catalog

import (
	"context"
	"fmt"
	"strings"
	"time"

	"libtfgo/cmd/tfgo/internal/serve/servable"
	"libtfgo/internal/spawn"
	"libtfgo/internal/text"
	"libtfgo/proto/servingpb"
	"libtfgo/runtime/base/status"
)

// Options say how the models are loaded and watched.
type Options struct {
	servable.Options
	// Poll is the time between two looks at the folders, or 0 for one look only.
	Poll time.Duration
	// Log takes a line about each version that comes, goes or fails.
	Log text.Notes
}

// Catalog is the models of a server. It is safe for concurrent use.
type Catalog struct {
	names    []string
	shelves  map[string]*shelf
	stop     context.CancelFunc
	watching spawn.Group
}

// Open loads the models, and goes on watching their folders. It fails if a model has versions and none of them loads.
// The catalog must be closed.
func Open(ctx context.Context, sources []Source, options Options) (*Catalog, error) {
	ctx, stop := context.WithCancel(ctx)
	c := &Catalog{shelves: map[string]*shelf{}, stop: stop}
	for _, source := range sources {
		w := newWatcher(source, options)
		c.names, c.shelves[source.Name] = append(c.names, source.Name), w.shelf
		if err := w.start(ctx); err != nil {
			c.Close()
			return nil, err
		}
		if options.Poll > 0 {
			c.watching.Go(func() { w.watch(ctx) })
		}
	}
	return c, nil
}

// Close stops watching, and frees each version once its requests have ended.
func (c *Catalog) Close() {
	c.stop()
	c.watching.Wait()
	for _, s := range c.shelves {
		s.keepOnly(nil)
		s.unloading.Wait()
	}
}

// Lease keeps a version loaded until it is released.
type Lease struct {
	*servable.Version
	loaded *loaded
}

// Release ends the lease.
func (l Lease) Release() { l.loaded.users.Done() }

// Acquire returns the version that a request asks for: by number, by label, or else the latest.
func (c *Catalog) Acquire(spec *servingpb.ModelSpec) (Lease, error) {
	s, number, err := c.resolve(spec)
	if err != nil {
		return Lease{}, err
	}
	if version := s.acquire(number); version != nil {
		return Lease{version.Version, version}, nil
	}
	return Lease{}, notFound(spec.GetName(), number, "the versions that serve are: "+text.List(s.serving()))
}

// Status returns the state of a model's versions, the highest first, or of the one that the spec asks for.
func (c *Catalog) Status(spec *servingpb.ModelSpec) (*servingpb.GetModelStatusResponse, error) {
	s, number, err := c.resolve(spec)
	if err != nil {
		return nil, err
	}
	states := s.report(number)
	if len(states) == 0 {
		return nil, notFound(spec.GetName(), number, "the versions that serve are: "+text.List(s.serving()))
	}
	return &servingpb.GetModelStatusResponse{ModelVersionStatus: states}, nil
}

// resolve returns the model of a spec, and the number of its version or nil.
func (c *Catalog) resolve(spec *servingpb.ModelSpec) (s *shelf, number *int64, err error) {
	if version := spec.GetVersion(); version != nil {
		number = &version.Value
	}
	s = c.shelves[spec.GetName()]
	switch {
	case spec.GetName() == "":
		return nil, nil, status.Invalidf("the request names no model; the models are: %s", text.List(c.names))
	case s == nil:
		return nil, nil, notFound(spec.GetName(), number, "the models are: "+text.List(c.names))
	}
	if label, ok := spec.GetVersionChoice().(*servingpb.ModelSpec_VersionLabel); ok {
		labelled, found := s.Labels[label.VersionLabel]
		if !found {
			return nil, nil, status.Invalidf("the model %q has no label %s; its labels are: %s",
				s.Name, text.Quote(label.VersionLabel), text.List(s.labelNames()))
		}
		number = &labelled
	}
	return s, number, nil
}

// notFound starts with the words that TensorFlow Serving documents, since clients look for them.
func notFound(name string, number *int64, hint string) error {
	name = strings.Trim(text.Quote(name), `"`)
	request := fmt.Sprintf("Latest(%s)", name)
	if number != nil {
		request = fmt.Sprintf("Specific(%s, %d)", name, *number)
	}
	return status.Errorf(status.NotFound, "Servable not found for request: %s; %s", request, hint)
}
