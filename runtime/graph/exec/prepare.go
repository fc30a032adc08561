package exec

import (
	"maps"
	"slices"
	"strings"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/graph/optimize"
	"libtfgo/runtime/op"
)

// Options say how a program will be used.
type Options struct {
	// Name is that of the function, and empty for part of a session's graph.
	Name string
	// Once is set if the program runs once, so that specialising it would not pay.
	Once bool
}

// Prepare builds the kernels of a body, which it takes over. The caller must release the program.
func (r *Runtime) Prepare(body *graph.Body, options Options) (_ *Program, err error) {
	defer status.Catch(&err)
	s := &survey{
		library: r.Library, bodies: map[string]*graph.Body{}, missing: map[string]bool{}, summaries: map[string]summary{},
	}
	s.walk(body, 0)
	if len(s.missing) > 0 {
		return nil, status.Unimplementedf("libtfgo has no kernel for: %s",
			strings.Join(slices.Sorted(maps.Keys(s.missing)), ", "))
	}
	p := &Program{Options: options, runtime: r, body: body, lease: r.weights.NewLease(nil, nil)}
	p.users.Store(1)
	if optimize.Enabled() && !r.KeepsCalls {
		body.Inline(s.instantiate)
	}
	body.Prune()
	p.effects = s.effectsOf(body)
	for _, n := range body.Nodes {
		if err := status.Try(func() { p.prepareNode(n) }); err != nil {
			p.Release()
			return nil, n.Explain(err)
		}
	}
	return p, nil
}

func (p *Program) prepareNode(n *graph.Node) {
	status.Must(p.runtime.place(n.Device))
	switch n.Role {
	case graph.Const:
		n.Value = p.lease.Decode(n.Attrs["value"].GetTensor())
		if n.Value.DType() != n.Types[0] {
			status.Refusef("dtype is %v, but value is %v", n.Types[0], n.Value)
		}
	case graph.Kernel:
		n.Instance = status.Must(n.Instantiate())
		if p.Name == "" && n.Signature.IsStateful {
			shared, _ := p.runtime.stateful.LoadOrStore(statefulKey{n.Name, n.Signature}, n.Instance)
			instance, ok := shared.(*op.Instance)
			if ok && slices.Equal(instance.Inputs, n.InTypes) && slices.Equal(instance.Outputs, n.Types) {
				n.Instance = instance
			}
		}
	}
}

type statefulKey struct {
	node      string
	signature *op.Signature
}

// These limits end the survey of a function that calls itself with new attributes each time. Any errors beyond them are
// found when the function runs.
const (
	maxSurveyDepth = 200
	// maxSurveyBytes bounds the keys and nodes of the functions that have attributes.
	maxSurveyBytes = 4 << 20
	bytesPerNode   = 512
)

// survey looks through a body and all the functions that it may call.
type survey struct {
	library   *graph.Library
	bodies    map[string]*graph.Body
	missing   map[string]bool
	summaries map[string]summary
	// hasEffects is set if any node may change a variable, or wait.
	hasEffects bool
	bytes      int
}

func (s *survey) instantiate(function op.FuncRef) (_ *graph.Body, err error) {
	body := s.bodies[function.Key]
	if body == nil {
		if body, err = s.library.Instantiate(function); err == nil {
			s.bodies[function.Key] = body
			if len(function.Attrs) > 0 {
				s.bytes += len(function.Key) + bytesPerNode*len(body.Nodes)
			}
		}
	}
	return body, err
}

func (s *survey) walk(body *graph.Body, depth int) {
	for _, n := range body.Nodes {
		s.hasEffects = s.hasEffects || op.TraitsOf(n.Op())&(op.Mutates|op.Blocks) != 0
		if n.Role != graph.Kernel {
			continue
		}
		if missing := op.MissingKernel(n.Signature, n.Attrs); missing != "" {
			s.missing[missing] = true
			continue
		}
		for _, function := range n.Functions() {
			switch {
			case s.bodies[function.Key] != nil:
			case depth == maxSurveyDepth || len(function.Attrs) > 0 && s.bytes > maxSurveyBytes:
				s.hasEffects = true
			default:
				callee, err := s.instantiate(function)
				status.Check(n.Explain(err))
				s.walk(callee, depth+1)
			}
		}
	}
}
