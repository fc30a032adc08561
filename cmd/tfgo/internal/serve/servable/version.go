// Package servable is one loaded version of a model, which answers TensorFlow Serving's requests.
package servable

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/types/known/wrapperspb"

	"libtfgo/cmd/tfgo/internal/serve/batch"
	"libtfgo/internal/text"
	"libtfgo/monitoring"
	"libtfgo/proto/servingpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/run/model"
)

var batchSizes = monitoring.Must(monitoring.Default.NewSampler("/tfgo/serve/batch_size", "Rows in a batch.",
	monitoring.Must(monitoring.ExponentialBuckets(1, 2, 12)), "model", "version"))

// Options say how to load and run every version.
type Options struct {
	model.Settings
	// Batching is nil if each request runs by itself.
	Batching *batch.Options
}

// Version is a loaded model. It is safe for concurrent use.
type Version struct {
	Name   string
	Number int64
	// Digits is the number as text.
	Digits string

	model      *model.Model
	signatures map[*model.Signature]*Signature
	// batches is nil without batching.
	batches *batch.Queue
}

// Open loads the model at path, checks that it is whole, and warms it up. The version must be closed.
func Open(ctx context.Context, name string, number int64, path string, options Options) (*Version, error) {
	m, err := model.Open(path, options.Settings)
	if err != nil {
		return nil, err
	}
	v := &Version{
		Name: name, Number: number, Digits: strconv.FormatInt(number, 10),
		model: m, signatures: map[*model.Signature]*Signature{},
	}
	err = status.Try(func() {
		checkUsable(m)
		for _, s := range m.Signatures() {
			v.signatures[s] = newSignature(v, s)
		}
		status.Check(v.warmUp(ctx))
	})
	if err != nil {
		m.Close()
		return nil, err
	}
	if options.Batching != nil {
		sizes := batchSizes.Cell(name, v.Digits)
		v.batches = batch.NewQueue(options.Batching, func(rows int) { sizes.Add(float64(rows)) })
	}
	return v, nil
}

// checkUsable throws for a model that has loaded and would still fail its requests, such as one whose variables have
// not been copied yet. Only the default signature must have all its ops or, if there is none, any signature.
func checkUsable(m *model.Model) {
	if problems := m.Check(); len(problems) > 0 {
		status.Throw(status.Errorf(status.FailedPrecondition, "%s", strings.Join(problems, "; ")))
	}
	needed := m.Signatures()
	if usual, err := m.Signature(""); err == nil {
		needed = []*model.Signature{usual}
	}
	if !slices.ContainsFunc(needed, func(s *model.Signature) bool { return len(s.MissingOps()) == 0 }) {
		status.Throw(status.Unimplementedf("the model needs ops that libtfgo lacks: %s", text.List(needed[0].MissingOps())))
	}
}

// Close frees the model. No request may be under way.
func (v *Version) Close() {
	if v.batches != nil {
		v.batches.Wait()
	}
	v.model.Close()
}

// Signature returns the signature that has the name. The empty name means the default. Code is that of the error, which
// TensorFlow Serving chooses by the kind of request.
func (v *Version) Signature(name string, code status.Code) (*Signature, error) {
	s, err := v.model.Signature(name)
	if err != nil {
		return nil, status.Errorf(code, "%v", err)
	}
	return v.signatures[s], nil
}

// spec says in a reply who has answered.
func (v *Version) spec() *servingpb.ModelSpec {
	number := &servingpb.ModelSpec_Version{Version: wrapperspb.Int64(v.Number)}
	return &servingpb.ModelSpec{Name: v.Name, VersionChoice: number}
}

func nameOf(s *model.Signature) string { return cmp.Or(s.Name, model.DefaultSignature) }
