package model_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/model"
	"libtfgo/runtime/run/session/sessiontest"
)

func train(t *testing.T, m *model.Model, step float32) {
	status.Must(call(t.Context(), m, "train", model.Values{"step": tensor.Scalar(step)}))
}

// checkWeight loads what has been saved of a trainable model, and also checks that no draft is left around it.
func checkWeight(t *testing.T, folder string, w float32) {
	t.Helper()
	y := status.Must(call(t.Context(), open(t, folder, model.Settings{}), "", model.Values{"x": optest.Floats(0, 1)}))
	optest.Equal(t, y, tensor.Of(tensor.Shape{1, 2}, 40, 40+w), 0)
	for path := range contents(filepath.Dir(folder)) {
		if strings.Contains(path, ".tempstate") {
			t.Errorf("%s is left", path)
		}
	}
	if note, err := os.ReadFile(folder + "/assets.extra/deep/note"); string(note) != "kept" {
		t.Errorf("the note is %q: %v", note, err)
	}
}

func TestASavedModelHasThePresentValuesAndKeepsItsNeighbours(t *testing.T) {
	for name, place := range map[string]func(t *testing.T, source string) string{
		"a new folder":     func(t *testing.T, _ string) string { return t.TempDir() + "/a/b" },
		"its own folder":   func(_ *testing.T, source string) string { return source },
		"inside its own":   func(_ *testing.T, source string) string { return source + "/tuned" },
		"a folder in use":  func(t *testing.T, _ string) string { return t.TempDir() },
		"another model's":  func(t *testing.T, _ string) string { return writeTrainable(t, true) },
		"working in there": func(t *testing.T, source string) string { t.Chdir(source); return "." },
		"the source is text": func(t *testing.T, source string) string {
			saved := &tfpb.SavedModel{}
			status.Check(proto.Unmarshal(status.Must(os.ReadFile(source+"/saved_model.pb")), saved))
			status.Check(os.Remove(source + "/saved_model.pb"))
			put(source+"/saved_model.pbtxt", prototext.Format(saved))
			return writeTrainable(t, false)
		},
	} {
		t.Run(name, func(t *testing.T) {
			source := writeTrainable(t, false)
			folder := place(t, source)
			_, err := os.Stat(folder)
			existed := err == nil
			if existed {
				put(folder+"/notes/README", "mine")
			}
			m := open(t, source, model.Settings{})
			for _, w := range []float32{3, 4} {
				train(t, m, 1)
				status.Check(m.Save(folder))
				checkWeight(t, folder, w)
			}
			if mine, _ := os.ReadFile(folder + "/notes/README"); existed && string(mine) != "mine" {
				t.Error("a file beside the model was lost")
			}
		})
	}
}

func TestTheOtherGraphsKeepTheirVariables(t *testing.T) {
	source := writeTrainable(t, true)
	m := open(t, source, model.Settings{})
	train(t, m, 1)
	for _, folder := range []string{t.TempDir() + "/new", source} {
		status.Check(m.Save(folder))
		more := open(t, folder, model.Settings{Tags: []string{"more"}})
		optest.Equal(t, status.Must(call(t.Context(), more, "extra", nil)), tensor.Scalar[float32](21), 0)
	}
}

func TestAFailedSaveChangesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		spoil func(source, folder string)
		code  status.Code
		says  string
	}{
		"the source has gone": {
			func(source, _ string) { status.Check(os.RemoveAll(source)) }, status.FailedPrecondition, "removed or replaced",
		},
		"an asset has gone": {
			func(source, _ string) { status.Check(os.Remove(source + "/assets/b.txt")) }, status.NotFound, "b.txt",
		},
		"a link leads nowhere": {
			func(source, _ string) { status.Check(os.Symlink("gone", source+"/assets/link")) }, status.NotFound, "link",
		},
		"a link leads up": {
			func(source, _ string) { status.Check(os.Symlink(".", source+"/assets/link")) }, status.InvalidArgument, "link",
		},
		"someone's assets": {
			func(_, folder string) { status.Check(os.Remove(folder + "/saved_model.pb")) }, status.AlreadyExists, "be lost",
		},
		"a file": {func(_, folder string) {
			status.Check(os.RemoveAll(folder))
			put(folder, "mine")
		}, status.AlreadyExists, "is a file"},
	} {
		t.Run(name, func(t *testing.T) {
			source, folder := writeTrainable(t, false), writeTrainable(t, true)
			m := open(t, source, model.Settings{})
			c.spoil(source, folder)
			before := contents(filepath.Dir(folder))
			refuses(t, m.Save(folder), c.code, c.says)
			if after := contents(filepath.Dir(folder)); !maps.Equal(before, after) {
				t.Errorf("the files were %q, and are %q", before, after)
			}
		})
	}
}

func TestSeveralModelsMaySaveToOneFolderAtOnce(t *testing.T) {
	source, folder := writeTrainable(t, false), t.TempDir()+"/shared"
	var savers sync.WaitGroup
	for range 3 {
		m := open(t, source, model.Settings{})
		train(t, m, 1)
		savers.Go(func() {
			for range 3 {
				if err := m.Save(folder); err != nil {
					t.Error(err)
				}
			}
		})
	}
	savers.Wait()
	checkWeight(t, folder, 3)
}

func TestAGraphDefIsSavedWithASignatureUnlessItHasVariables(t *testing.T) {
	b, folder := sessiontest.New(t), t.TempDir()
	b.Op("Neg", b.Input(tensor.Float32))
	put(folder+"/frozen.pbtxt", prototext.Format(b.Def()))
	status.Check(open(t, folder+"/frozen.pbtxt", model.Settings{}).Save(folder + "/saved"))
	saved := open(t, folder+"/saved", model.Settings{Tags: []string{"serve"}})
	y := status.Must(call(t.Context(), saved, "serving_default", model.Values{"": optest.Floats(2)}))
	optest.Equal(t, y, optest.Floats(-2), 0)

	b.Variable(optest.Floats(1))
	put(folder+"/thawed.pbtxt", prototext.Format(b.Def()))
	refuses(t, open(t, folder+"/thawed.pbtxt", model.Settings{}).Save(folder+"/x"), status.FailedPrecondition, "no saver")
}
