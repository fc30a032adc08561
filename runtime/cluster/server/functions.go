package server

import (
	"slices"

	"libtfgo/proto/clusterpb"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/cluster/client"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/graph/unfuse"
	"libtfgo/runtime/op"
)

// registration is a function that other tasks have added. It stays until they have removed it as often.
type registration struct {
	count int
	// A part of a split function has a library of its own, since its caller may have rewritten the functions that it
	// calls.
	library *graph.Library
	scope   *client.Scope
}

func (r *registration) drop() {
	if r.scope != nil {
		r.scope.Close()
	}
}

func (s *served) register(request *clusterpb.RegisterFunctionOp) error {
	def := request.FunctionDef
	name := def.GetSignature().GetName()
	if name == "" {
		return status.Invalidf("the function to register has no name")
	}
	for _, function := range append(request.Library.GetFunction(), def) {
		if err := unfuse.Undo(function); err != nil {
			return err
		}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	known := s.functions[name]
	if known == nil {
		known = &registration{library: s.Library()}
		if request.IsComponentFunction {
			known.library = &graph.Library{Parent: s.Library()}
			known.scope = s.cluster.NewScope(known.library)
		}
	}
	called := slices.DeleteFunc(request.Library.GetFunction(), func(other *tfpb.FunctionDef) bool {
		otherName := other.GetSignature().GetName()
		return otherName == name || known.scope == nil && known.library.Function(otherName) != nil
	})
	if err := known.library.Add(&tfpb.FunctionDefLibrary{Function: append(called, def)}); err != nil {
		return err
	}
	if s.functions == nil {
		s.functions = map[string]*registration{}
	}
	known.count++
	if known.scope == nil {
		s.cluster.Added()
	}
	s.functions[name] = known
	return nil
}

func (s *served) remove(name string) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	known := s.functions[name]
	if known == nil {
		return status.Invalidf("cannot remove the function %q: none of that name has been registered", name)
	}
	known.count--
	if known.count > 0 {
		return nil
	}
	delete(s.functions, name)
	known.drop()
	if known.scope != nil || s.isOwn {
		return nil
	}
	return s.RemoveFunction(name)
}

// component returns the signature of a part, and the scope in which it runs. It throws if there is none.
func (s *served) component(name string) (*op.Signature, *client.Scope) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if known := s.functions[name]; known != nil && known.scope != nil {
		return status.Must(known.library.Signature(name)), known.scope
	}
	return status.Must(s.Signature(name)), s.cluster.Scope()
}
