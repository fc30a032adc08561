package main

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/types/typeutil"
)

const spawnPackage = "libtfgo/internal/spawn"

// starters are the functions of the standard library that run their argument on another goroutine.
var starters = []string{"(*sync.WaitGroup).Go", "time.AfterFunc", "context.AfterFunc", "runtime.AddCleanup"}

// checkGoroutines leaves it to one package to start goroutines, since a panic that nobody catches ends the host.
func (l *linter) checkGoroutines(pkg *packages.Package, file *ast.File) {
	if pkg.PkgPath == spawnPackage {
		return
	}
	for node := range ast.Preorder(file) {
		_, starts := node.(*ast.GoStmt)
		if call, ok := node.(*ast.CallExpr); ok {
			starts = slices.Contains(starters, calleeName(pkg.TypesInfo, call))
		}
		if starts {
			l.report(node.Pos(), "start goroutines through %s, which catches their panics", spawnPackage)
		}
	}
}

// calleeName returns the full name of the function or method that is called, or "" for a value of function type.
func calleeName(info *types.Info, call *ast.CallExpr) string {
	if function, ok := typeutil.Callee(info, call).(*types.Func); ok {
		return function.Origin().FullName()
	}
	return ""
}
