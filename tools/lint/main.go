// Command lint checks the project's own rules, which the general linters do not know. Its arguments are the folders of
// Go modules. It prints a line for each fault, and fails if there are any.
package main

import (
	"fmt"
	"go/ast"
	"go/token"
	"log"
	"os"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// linter collects the faults of one module.
type linter struct {
	files  *token.FileSet
	faults []string
}

func (l *linter) report(at token.Pos, format string, args ...any) {
	l.faults = append(l.faults, fmt.Sprintf("%v: %s", l.files.Position(at), fmt.Sprintf(format, args...)))
}

func (l *linter) isTest(file *ast.File) bool {
	return strings.HasSuffix(l.files.Position(file.Package).Filename, "_test.go")
}

// isTestSupport reports whether only tests use the package. The rules for goroutines and errors do not apply there.
func isTestSupport(path string) bool {
	return strings.HasSuffix(path, "test") || strings.HasPrefix(path, "libtfgo/tests/")
}

// lint returns the faults of the module in a folder, sorted.
func lint(folder string) ([]string, error) {
	config := &packages.Config{
		Mode: packages.LoadSyntax | packages.NeedForTest, Dir: folder, Tests: true, Fset: token.NewFileSet(),
	}
	loaded, err := packages.Load(config, "./...")
	if err != nil {
		return nil, err
	}
	if packages.PrintErrors(loaded) > 0 {
		return nil, fmt.Errorf("the packages in %s do not compile", folder)
	}
	l := &linter{files: config.Fset}
	errorRule := newErrorRule(l)
	for _, pkg := range loaded {
		for _, file := range pkg.Syntax {
			if pkg.ForTest != "" && !l.isTest(file) || strings.HasSuffix(pkg.PkgPath, ".test") {
				continue
			}
			l.checkHeaders(file)
			if !l.isTest(file) && !isTestSupport(pkg.PkgPath) {
				l.checkGoroutines(pkg, file)
				errorRule.add(pkg.TypesInfo, file)
			}
		}
	}
	errorRule.check()
	slices.Sort(l.faults)
	return slices.Compact(l.faults), nil
}

func main() {
	failed := false
	for _, folder := range os.Args[1:] {
		faults, err := lint(folder)
		if err != nil {
			log.Fatal(err)
		}
		for _, fault := range faults {
			fmt.Println(fault)
			failed = true
		}
	}
	if failed {
		os.Exit(1)
	}
}
