package checkpoint

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/status"
	. "libtfgo/runtime/op/optest"
)

func TestACatalogListsWhatTensorFlowWrote(t *testing.T) {
	catalog := status.Must(Open(fileio.Anywhere, "testdata/tensorflow"))
	var listed []string
	for _, entry := range catalog.Entries {
		listed = append(listed, fmt.Sprint(entry.Name, []int(entry.Shape)))
	}
	if got, want := strings.Join(listed, " "), "bias[3] empty[0 3] half[2 2] parts[9000 3] step[] words[3]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for _, item := range sample() {
		if item.Slice == nil {
			Equal(t, status.Must(catalog.Read(team, item.Name)), item.Value, 0)
		}
	}
}

func TestACatalogJoinsSlices(t *testing.T) {
	catalog := status.Must(Open(fileio.Anywhere, saved(t,
		Item{Name: "v", Value: Floats(3), Slice: slice("3 2,1")},
		Item{Name: "v", Value: Floats(1, 2), Slice: slice("3 0,2")})))
	Equal(t, status.Must(catalog.Read(team, "v")), Floats(1, 2, 3), 0)
}

func TestFindTakesAnyPathThatStandsForACheckpoint(t *testing.T) {
	t.Chdir(t.TempDir())
	const latest = "model_checkpoint_path: \"ckpt-2\"\nall_model_checkpoint_paths: \"ckpt-1\"\n"
	for path, contents := range map[string]string{
		"run/ckpt-1.index": "", "run/ckpt-2.index": "", "run/checkpoint": latest,
		"model/variables/variables.index": "",
		"windows/ckpt-2.index":            "", "windows/checkpoint": "\ufeff" + strings.ReplaceAll(latest, "\n", "\r\n"),
		"moved/é.index": "", "moved/checkpoint": `model_checkpoint_path: "/elsewhere/\303\251"`,
		"copied/c.index": "", "copied/checkpoint": `model_checkpoint_path: "C:\\runs\\c"`,
		"lost/checkpoint": latest, "garbled/checkpoint": "ckpt-2", "other/notes": "", "old.ckpt": "",
	} {
		status.Check(os.MkdirAll(filepath.Dir(path), 0o777))
		status.Check(os.WriteFile(path, []byte(contents), 0o666))
	}
	for path, want := range map[string]string{
		"run/ckpt-1": "run/ckpt-1", "run/ckpt-1.index": "run/ckpt-1", "run/ckpt-1.meta": "run/ckpt-1",
		"run/ckpt-1.data-00000-of-00002": "run/ckpt-1", "run/": "run/ckpt-2", "run/checkpoint": "run/ckpt-2",
		"model": "model/variables/variables", "model/variables": "model/variables/variables",
		"windows": "windows/ckpt-2", "moved": "moved/é", "copied": "copied/c",
	} {
		if got, err := Find(fileio.Anywhere, path); got != want || err != nil {
			t.Errorf("%s gives %q and %v, want %s", path, got, err, want)
		}
	}
	for path, want := range map[string]status.Code{
		"run/ckpt-3": status.NotFound, "lost": status.NotFound, "other": status.NotFound, "garbled": status.DataLoss,
		"old.ckpt": status.Unimplemented, "gs://bucket/ckpt": status.Unimplemented,
	} {
		if _, err := Find(fileio.Anywhere, path); status.CodeOf(err) != want || !strings.Contains(err.Error(), path) {
			t.Errorf("%s gives %v, want code %d", path, err, want)
		}
	}
}
