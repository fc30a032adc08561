package limits

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// constants returns the exported constants of limits.go by name.
func constants(t *testing.T) map[string]int64 {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "limits.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	checked, err := new(types.Config).Check("limits", files, []*ast.File{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	values := map[string]int64{}
	for _, name := range checked.Scope().Names() {
		values[name], _ = constant.Int64Val(checked.Scope().Lookup(name).(*types.Const).Val())
	}
	return values
}

func TestTheManualStatesEachLimit(t *testing.T) {
	page, err := os.ReadFile("../../docs/limits.md")
	if err != nil {
		t.Fatal(err)
	}
	unstated := constants(t)
	for _, row := range regexp.MustCompile("(?m)^\\|.*\\| ([0-9,]+) \\|.*\\| `(\\w+)` \\|$").FindAllStringSubmatch(string(page), -1) {
		stated, _ := strconv.ParseInt(strings.ReplaceAll(row[1], ",", ""), 10, 64)
		if value, found := unstated[row[2]]; !found || value != stated {
			t.Errorf("docs/limits.md gives %s as %d; the code has %d (found: %v)", row[2], stated, value, found)
		}
		delete(unstated, row[2])
	}
	for name, value := range unstated {
		t.Errorf("docs/limits.md has no row for %s, which is %d", name, value)
	}
}
