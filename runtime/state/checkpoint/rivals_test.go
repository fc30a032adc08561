package checkpoint

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

func TestSavesToOnePrefixTakeTurns(t *testing.T) {
	for name, save := range map[string]func(prefix string, items []Item) error{
		"directly": func(prefix string, items []Item) error { return Save(team, fileio.Anywhere, prefix, items) },
		"through a shared shard": func(prefix string, items []Item) error {
			shard := prefix + "_temp/part"
			if err := Save(team, fileio.Anywhere, shard, items); err != nil {
				return err
			}
			const allowMissing = true
			err := Merge(team, fileio.Anywhere, []string{shard}, prefix, allowMissing)
			if status.CodeOf(err) == status.InvalidArgument { // A rival has merged the shard.
				return nil
			}
			return err
		},
	} {
		prefix := filepath.Join(t.TempDir(), "ckpt")
		for range 20 {
			var savers sync.WaitGroup
			for saver := range 4 {
				savers.Go(func() {
					if err := save(prefix, []Item{{Name: "w", Value: Iota(saver + 1)}}); err != nil {
						t.Errorf("saving %s: %v", name, err)
					}
				})
			}
			savers.Wait()
			results, err := Restore(team, fileio.Anywhere, prefix, []Request{{Name: "w", DType: tensor.Float32}})
			if err != nil {
				t.Fatalf("after saving %s: %v", name, err)
			}
			Equal(t, results[0], Iota(results[0].Count()), 0)
		}
	}
}

func TestASaveRemovesWhatAKilledOneLeft(t *testing.T) {
	const prefixVariable = "TEST_KILLED_SAVE"
	items := []Item{{Name: "w", Value: Floats(1, 2)}}
	if prefix := os.Getenv(prefixVariable); prefix != "" {
		rename = func(*fileio.Access, string, string) error { return syscall.Kill(os.Getpid(), syscall.SIGKILL) }
		t.Fatal(Save(team, fileio.Anywhere, prefix, items))
	}
	prefix := saved(t, items...)
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), prefixVariable+"="+prefix)
	err := child.Run()
	if hidden := status.Must(filepath.Glob(filepath.Dir(prefix) + "/.temp*")); len(hidden) == 0 {
		t.Fatalf("the killed save gave %v, and left nothing to remove", err)
	}
	expect(t, prefix, items...)
	status.Check(Save(team, fileio.Anywhere, prefix, items))
	expectFiles(t, prefix, 2)
}
