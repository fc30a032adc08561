package graph

import (
	"maps"
	"slices"
	"sync"

	"google.golang.org/protobuf/proto"

	"libtfgo/internal/slicex"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/op"
)

// Function is a FunctionDef, which never changes.
type Function struct {
	Def       *tfpb.FunctionDef
	Signature *op.Signature
	// Damage is nil, or says why Def has its body only as bytes.
	Damage error

	// Def is nil until unshelve has run.
	unshelve func()
}

func newFunction(def *tfpb.FunctionDef) *Function {
	f := &Function{Signature: &op.Signature{OpDef: def.GetSignature(), IsFunction: true}}
	f.unshelve = sync.OnceFunc(func() { f.Def, f.Damage = Unshelved(def) })
	return f
}

// whole returns f, which may be nil, with its Def.
func (f *Function) whole() *Function {
	if f != nil {
		f.unshelve()
	}
	return f
}

// Library holds functions by name. It is safe for concurrent use, and the zero value is ready.
type Library struct {
	// Parent, if set, has the functions that this library lacks.
	Parent *Library

	mu        sync.RWMutex
	functions map[string]*Function
	gradients map[string]string
}

// Function returns the function of that name, or nil.
func (l *Library) Function(name string) *Function { return l.find(name).whole() }

func (l *Library) find(name string) *Function {
	l.mu.RLock()
	function := l.functions[name]
	l.mu.RUnlock()
	if function == nil && l.Parent != nil {
		return l.Parent.find(name)
	}
	return function
}

// Gradient returns the name of the function that computes the gradient of a function, or "".
func (l *Library) Gradient(name string) string {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.gradients[name]
}

// Signature returns the signature of an op or function.
func (l *Library) Signature(name string) (*op.Signature, error) {
	if signature := op.Lookup(name); signature != nil {
		return signature, nil
	}
	if function := l.find(name); function != nil {
		return function.Signature, nil
	}
	return nil, status.Errorf(status.NotFound, "there is no op or function named %q", name)
}

// Add adds all the functions and gradients, which it keeps, or none. One that is there already must be the same.
func (l *Library) Add(library *tfpb.FunctionDefLibrary) error {
	return l.add(slicex.Map(library.GetFunction(), newFunction), library.GetGradient())
}

func (l *Library) add(functions []*Function, gradients []*tfpb.GradientDef) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	added, err := l.stage(functions, gradients)
	if err != nil {
		return err
	}
	if l.functions == nil {
		l.functions, l.gradients = map[string]*Function{}, map[string]string{}
	}
	maps.Copy(l.functions, added.functions)
	maps.Copy(l.gradients, added.gradients)
	return nil
}

// stage returns what Add would add. The caller holds the lock.
func (l *Library) stage(functions []*Function, gradients []*tfpb.GradientDef) (*Library, error) {
	added := &Library{functions: map[string]*Function{}, gradients: map[string]string{}}
	for _, function := range functions {
		name := function.Signature.GetName()
		old := l.functions[name]
		if old == nil {
			old = added.functions[name]
		}
		switch {
		case name == "":
			return nil, status.Invalidf("a function has no name")
		case op.Lookup(name) != nil:
			return nil, status.Invalidf("cannot add the function %q: an op has that name", name)
		case old == nil:
			added.functions[name] = function
		case !proto.Equal(old.whole().Def, function.whole().Def):
			return nil, status.Invalidf("cannot add the function %q: a different function has that name", name)
		}
	}
	for _, pair := range gradients {
		if old := l.gradients[pair.FunctionName]; old != "" && old != pair.GradientFunc {
			return nil, status.Invalidf("cannot make %q the gradient of %q, whose gradient is %q",
				pair.GradientFunc, pair.FunctionName, old)
		}
		added.gradients[pair.FunctionName] = pair.GradientFunc
	}
	return added, nil
}

// Remove takes a function out.
func (l *Library) Remove(name string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.functions[name] == nil {
		return status.Invalidf("cannot remove the function %q: there is none of that name", name)
	}
	delete(l.functions, name)
	delete(l.gradients, name)
	return nil
}

// Names returns those of the functions, in order.
func (l *Library) Names() []string {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return slices.Sorted(maps.Keys(l.functions))
}

// Proto returns the functions and gradients, by name. The caller must not change the FunctionDefs.
func (l *Library) Proto() *tfpb.FunctionDefLibrary {
	l.mu.RLock()
	defer l.mu.RUnlock()
	library := &tfpb.FunctionDefLibrary{}
	for _, name := range slices.Sorted(maps.Keys(l.functions)) {
		library.Function = append(library.Function, l.functions[name].whole().Def)
	}
	for _, name := range slices.Sorted(maps.Keys(l.gradients)) {
		library.Gradient = append(library.Gradient, &tfpb.GradientDef{FunctionName: name, GradientFunc: l.gradients[name]})
	}
	return library
}
