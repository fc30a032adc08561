package all

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"libtfgo/runtime/base/status"
)

// A family's TestMain fails when one of its ops has no test of its values. This finds a family without that TestMain.
func TestEveryFamilyChecksThatItsOpsAreTested(t *testing.T) {
	registers := regexp.MustCompile(`\bop\.Register(Versions)?\(`)
	status.Check(filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		isSource := strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go")
		if err != nil || !isSource || !registers.Match(status.Must(os.ReadFile(path))) {
			return err
		}
		main := filepath.Join(filepath.Dir(path), "main_test.go")
		source, err := os.ReadFile(main)
		if err != nil || !bytes.Contains(source, []byte("optest.Family()")) {
			t.Errorf("%s registers ops, so %s must run the tests through optest.Family", path, main)
		}
		return nil
	}))
}
