package main

import (
	"go/ast"
	"go/token"
	"slices"
)

// checkHeaders allows a statement in the header of an if or a switch only to name a value that is then tested.
func (l *linter) checkHeaders(file *ast.File) {
	for node := range ast.Preorder(file) {
		if statement, tests := header(node); statement != nil && !namesTestedValue(statement, tests) {
			l.report(statement.Pos(), "this statement does not name a value that is tested: give it a line of its own")
		}
	}
}

// header returns the statement before the test of an if or a switch, and the expressions that are tested.
func header(node ast.Node) (statement ast.Stmt, tests []ast.Expr) {
	switch node := node.(type) {
	case *ast.IfStmt:
		return node.Init, []ast.Expr{node.Cond}
	case *ast.SwitchStmt:
		if node.Tag != nil {
			tests = append(tests, node.Tag)
		}
		for _, clause := range node.Body.List {
			tests = append(tests, clause.(*ast.CaseClause).List...)
		}
		return node.Init, tests
	}
	return nil, nil
}

// namesTestedValue accepts a plain assignment to variables, of which the tests read at least one.
func namesTestedValue(statement ast.Stmt, tests []ast.Expr) bool {
	assignment, ok := statement.(*ast.AssignStmt)
	if !ok || assignment.Tok != token.DEFINE && assignment.Tok != token.ASSIGN {
		return false
	}
	tested := 0
	for _, target := range assignment.Lhs {
		name, ok := target.(*ast.Ident)
		if !ok {
			return false
		}
		if slices.ContainsFunc(tests, func(test ast.Expr) bool { return mentions(test, name.Name) }) {
			tested++
		}
	}
	// Several values that are assigned side by side are several statements, so each must be tested.
	isOneStatement := assignment.Tok == token.DEFINE || len(assignment.Rhs) == 1
	return tested == len(assignment.Lhs) || tested > 0 && isOneStatement
}

func mentions(expression ast.Expr, name string) bool {
	for node := range ast.Preorder(expression) {
		if identifier, ok := node.(*ast.Ident); ok && identifier.Name == name {
			return true
		}
	}
	return false
}
