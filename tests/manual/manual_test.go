// Package manual checks the documents against the tree.
package manual

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"libtfgo"
	"libtfgo/runtime/base/status"
)

var tree = os.DirFS("../..")

func read(name string) string { return string(status.Must(fs.ReadFile(tree, name))) }

// files lists those under the folders whose paths match the pattern, but for Go's tests.
func files(pattern string, folders ...string) (names []string) {
	wanted := regexp.MustCompile(pattern)
	for _, folder := range folders {
		status.Check(fs.WalkDir(tree, folder, func(name string, _ fs.DirEntry, err error) error {
			if wanted.MatchString(name) && !strings.HasSuffix(name, "_test.go") && !strings.HasSuffix(path.Dir(name), "test") {
				names = append(names, name)
			}
			return err
		}))
	}
	return names
}

// found returns what the pattern's groups match in the texts, as a set.
func found(pattern string, texts ...string) map[string]bool {
	set, compiled := map[string]bool{}, regexp.MustCompile(pattern)
	for _, text := range texts {
		for _, groups := range compiled.FindAllStringSubmatch(text, -1) {
			set[strings.Join(groups[1:], "")] = true
		}
	}
	return set
}

func readAll(names []string) (texts []string) {
	for _, name := range names {
		texts = append(texts, read(name))
	}
	return texts
}

func TestEnvironmentListsWhatIsRead(t *testing.T) {
	sources := readAll(files(`\.(go|c|h|py)$`, "capi", "cmd", "internal", "monitoring", "runtime", "python/libtfgo"))
	used := found(`(?i:getenv|lookupenv|environ\.get|environ)[(\[]"(\w+)"|"(TFGO_[A-Z_]+)"`, sources...)
	own, ofGo, _ := strings.Cut(read("docs/environment.md"), "## Go's own")
	listedIn := func(text string) map[string]bool {
		return found("`(\\w+)`", slices.Collect(maps.Keys(found(`(?m)^\|([^|]*)`, text)))...)
	}
	for name := range used {
		if !listedIn(own + ofGo)[name] {
			t.Errorf("%s is read, and docs/environment.md has no row for it", name)
		}
	}
	for name := range listedIn(own) {
		if !used[name] {
			t.Errorf("docs/environment.md lists %s, which nothing reads", name)
		}
	}
}

func TestAbsentFunctionsAreNotDeclared(t *testing.T) {
	declared := found(`(TFE?_\w+)\(`, readAll(files(`\.h$`, "include"))...)
	page := read("docs/absent.md")
	lists := slices.Collect(maps.Keys(found("(?m)^((?:`\\w+`,? ?)+)$", page)))
	absent := found("`(\\w+)`", lists...)
	for name := range absent {
		if declared[name] {
			t.Errorf("docs/absent.md lists %s, which a header declares", name)
		}
	}
	if !strings.Contains(page, fmt.Sprintf("These %d functions", len(absent))) {
		t.Errorf("docs/absent.md lists %d functions, and states another count", len(absent))
	}
}

func TestIndexListsEveryPage(t *testing.T) {
	index := read("docs/README.md")
	for _, page := range files(`\.md$`, "docs") {
		if name := path.Base(page); name != "README.md" && !strings.Contains(index, "]("+name+")") {
			t.Errorf("docs/README.md has no link to %s", name)
		}
	}
}

func anchorsOf(page string) (anchors []string) {
	dropped := regexp.MustCompile(`[^\w -]`)
	for heading := range found(`(?m)^#+ (.*)`, read(page)) {
		anchors = append(anchors, strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(heading), ""), " ", "-"))
	}
	return anchors
}

func TestLinksLeadSomewhere(t *testing.T) {
	code := regexp.MustCompile("(?s)```.*?```|`[^`]*`")
	for _, page := range append(files(`\.md$`, "docs", "examples"), status.Must(fs.Glob(tree, "*.md"))...) {
		for link := range found(`\]\(<?([^):>]+)>?\)`, code.ReplaceAllString(read(page), "")) {
			name, anchor, _ := strings.Cut(link, "#")
			target := page
			if name != "" {
				target = path.Join(path.Dir(page), name)
			}
			if _, err := fs.Stat(tree, target); err != nil || anchor != "" && !slices.Contains(anchorsOf(target), anchor) {
				t.Errorf("%s links to %s, which does not exist", page, link)
			}
		}
	}
}

// CMake and pip both need this form.
func TestVersionIsThreeNumbers(t *testing.T) {
	if !regexp.MustCompile(`^\d+\.\d+\.\d+$`).MatchString(libtfgo.Version()) {
		t.Errorf("the version is %q", libtfgo.Version())
	}
}
