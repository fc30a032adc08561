package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

// errorRule checks that no function which returns an error lets a throw escape. It follows calls by name, calls
// through the project's interfaces, and function literals that are passed on or called where they stand.
type errorRule struct {
	*linter
	all    []*function
	byName map[string]*function
	// methods holds the methods by their bare name, for calls through interfaces.
	methods map[string][]*function
}

// function is a declared function, or a literal that returns an error.
type function struct {
	returnsError, catches bool
	calls                 []call
	// cause is the chain of calls that leads to a throw, or "" if there is none.
	cause string
	at    token.Pos
}

type call struct {
	at token.Pos
	// name is the callee's full name or, for a call through an interface, the name of the method.
	name      string
	isDynamic bool
}

func newErrorRule(l *linter) *errorRule {
	return &errorRule{linter: l, byName: map[string]*function{}, methods: map[string][]*function{}}
}

func isStatus(name, function string) bool { return path.Base(name) == "status."+function }

func returnsError(t types.Type) bool {
	signature, ok := t.Underlying().(*types.Signature)
	if !ok || signature.Results().Len() == 0 {
		return false
	}
	return signature.Results().At(signature.Results().Len()-1).Type().String() == "error"
}

func (r *errorRule) add(info *types.Info, file *ast.File) {
	for _, declaration := range file.Decls {
		declared, ok := declaration.(*ast.FuncDecl)
		if !ok || declared.Body == nil {
			r.scan(info, new(function), declaration, false)
			continue
		}
		object := info.Defs[declared.Name].(*types.Func)
		f := r.newFunction(info, object.Type(), declared.Body)
		r.byName[object.FullName()] = f
		if declared.Recv != nil {
			r.methods[object.Name()] = append(r.methods[object.Name()], f)
		}
		if isStatus(object.FullName(), "Throw") {
			f.cause = "a panic"
		}
	}
}

func (r *errorRule) newFunction(info *types.Info, signature types.Type, body *ast.BlockStmt) *function {
	f := &function{returnsError: returnsError(signature)}
	r.all = append(r.all, f)
	r.scan(info, f, body, true)
	return f
}

// scan notes the calls under root as those of f. Runs says whether they are made while f runs.
func (r *errorRule) scan(info *types.Info, f *function, root ast.Node, runs bool) {
	ast.PreorderStack(root, nil, func(node ast.Node, stack []ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncLit:
			if returnsError(info.TypeOf(node)) {
				r.newFunction(info, info.TypeOf(node), node.Body)
			} else {
				r.scan(info, f, node.Body, runs && runsAtOnce(info, stack[len(stack)-1]))
			}
			return false
		case *ast.DeferStmt:
			f.catches = f.catches || runs && isStatus(calleeName(info, node.Call), "Catch")
		case *ast.CallExpr:
			if callee, ok := typeutil.Callee(info, node).(*types.Func); ok && runs {
				f.calls = append(f.calls, callOf(node, callee))
			}
		}
		return true
	})
}

func callOf(site *ast.CallExpr, callee *types.Func) call {
	receiver := callee.Signature().Recv()
	isOwn := callee.Pkg() != nil && strings.HasPrefix(callee.Pkg().Path(), "libtfgo")
	if receiver != nil && types.IsInterface(receiver.Type()) && isOwn && !returnsError(callee.Type()) {
		return call{site.Pos(), callee.Name(), true}
	}
	return call{site.Pos(), callee.Origin().FullName(), false}
}

// runsAtOnce guesses from a literal's parent whether a throw in it would unwind through the function around it.
func runsAtOnce(info *types.Info, parent ast.Node) bool {
	switch parent := parent.(type) {
	case *ast.AssignStmt:
		_, isLocal := parent.Lhs[0].(*ast.Ident)
		return isLocal
	case *ast.CallExpr:
		name := calleeName(info, parent)
		catches := isStatus(name, "Try") || isStatus(name, "Tolerate") || strings.Contains(name, spawnPackage)
		return !catches
	}
	return false
}

// causeOf returns why a call may throw, or "". A callee that returns an error is held to the rule itself.
func (r *errorRule) causeOf(c call) string {
	callees := []*function{r.byName[c.name]}
	if c.isDynamic {
		callees = r.methods[c.name]
	}
	for _, callee := range callees {
		if callee != nil && callee.cause != "" && !callee.returnsError {
			return path.Base(c.name) + ", which reaches " + callee.cause
		}
	}
	return ""
}

func (r *errorRule) check() {
	for changed := true; changed; {
		changed = false
		for _, f := range r.all {
			for _, c := range f.calls {
				if f.cause == "" && !f.catches {
					f.cause, f.at = r.causeOf(c), c.at
					changed = changed || f.cause != ""
				}
			}
		}
	}
	for _, f := range r.all {
		if f.returnsError && f.cause != "" {
			r.report(f.at, "a function that returns an error must not throw, and this one calls %s", f.cause)
		}
	}
}
