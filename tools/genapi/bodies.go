package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// bodies is what package capi and its hand-written C define.
type bodies struct {
	functions map[string]body
	// tables maps a C type to the variable that holds its objects.
	tables map[string]string
	// inC has the functions that are written in C, short cuts included.
	inC map[string]bool
	// imports maps the name of a package to its quoted path.
	imports map[string]string
}

// body lists the Go types of a function's parameters and results.
type body struct{ params, results []string }

var (
	exportName  = regexp.MustCompile(`^TFE?_`)
	cDefinition = regexp.MustCompile(`(?m)^\w[^;{}()\n]*\b((?:tfgo_quick_)?TFE?_\w+)\([^;{]*\{`)
	tableMaker  = regexp.MustCompile(`^handle\.New\w*Table\b`)
)

func readBodies(folder string) (*bodies, error) {
	b := &bodies{map[string]body{}, map[string]string{}, map[string]bool{}, map[string]string{}}
	goFiles, _ := filepath.Glob(filepath.Join(folder, "*.go"))
	for _, path := range goFiles {
		if strings.HasSuffix(path, "_test.go") || strings.HasSuffix(path, ".gen.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		ast.Inspect(file, b.visit)
	}
	cFiles, _ := filepath.Glob(filepath.Join(folder, "front", "*.[ch]"))
	for _, path := range cFiles {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		for _, match := range cDefinition.FindAllSubmatch(text, -1) {
			b.inC[string(match[1])] = true
		}
	}
	return b, nil
}

func (b *bodies) visit(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.ImportSpec:
		b.imports[filepath.Base(strings.Trim(n.Path.Value, `"`))] = n.Path.Value
	case *ast.FuncDecl:
		if n.Recv == nil && exportName.MatchString(n.Name.Name) {
			b.functions[n.Name.Name] = body{typesOf(n.Type.Params), typesOf(n.Type.Results)}
		}
		return false
	case *ast.ValueSpec:
		for i, value := range n.Values {
			if call, ok := value.(*ast.CallExpr); ok && tableMaker.MatchString(types.ExprString(call.Fun)) {
				b.tables[strings.Trim(types.ExprString(call.Args[0]), `"`)] = n.Names[i].Name
			}
		}
	}
	return true
}

func typesOf(fields *ast.FieldList) (names []string) {
	if fields == nil {
		return nil
	}
	for _, field := range fields.List {
		for range max(len(field.Names), 1) {
			names = append(names, types.ExprString(field.Type))
		}
	}
	return names
}
