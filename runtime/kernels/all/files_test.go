package all

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"libtfgo/runtime/base/status"
)

// A kernel that used files in any other way would escape TFGO_FILE_OPS=0.
func TestKernelsUseFilesOnlyThroughTheirEnvironment(t *testing.T) {
	direct := regexp.MustCompile(`\b(os|syscall|unix)\.` +
		`(Open|Creat|Read|Write|Mkdir|Re(move|name)|Rmdir|L?[sS]tat|(Sym|Un)?[lL]ink|Truncate|DirFS)\w*\(` +
		`|filepath\.(Glob|Walk)|fileio\.Anywhere`)
	for _, folder := range []string{"..", "../../state/checkpoint"} {
		status.Check(filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
				if call := direct.Find(status.Must(os.ReadFile(path))); call != nil {
					t.Errorf("%s has %s; use Env.Files", path, call)
				}
			}
			return err
		}))
	}
}
