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
	rows := regexp.MustCompile("(?m)^\\|.*\\| ([0-9,]+) \\|.*\\| `(\\w+)` \\|$")
	for _, row := range rows.FindAllStringSubmatch(string(page), -1) {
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

func TestParseBytes(t *testing.T) {
	const refused = 0
	for text, want := range map[string]int64{
		"1": 1, "1048576": 1 << 20, "7b": 7, "512M": 512 << 20, "512m": 512 << 20, "4Gi": 4 << 30, "1.5GiB": 3 << 29,
		"2GB": 2e9, "3 kB\r\n": 3000,
		"1T": 1 << 40, "": refused, "0": refused, "-1": refused, "G": refused, "1X": refused, "1e9": refused,
		"1.2.3": refused, "1,000": refused,
		"inf": refused, "9999999999T": refused, "1GG": refused,
	} {
		if got, err := ParseBytes(text); got != want || (err != nil) != (want == refused) {
			t.Errorf("%q gave %d and %v, want %d", text, got, err, want)
		}
	}
}
