package files

import (
	"os"
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	. "libtfgo/runtime/op/optest"
)

var (
	text  = tensor.Scalar[string]
	texts = tensor.Vector[string]
)

func TestFilesAreWrittenFoundAndRead(t *testing.T) {
	folder, s := t.TempDir(), NewScript(t)
	t.Chdir(folder)
	for _, name := range []string{"a/x.txt", "a/x.txt", "a/y.txt", "b/c/.z"} {
		s.Do("WriteFile", nil, text(name), text("in\x00"+name))
	}
	Shows(t, string(status.Must(os.ReadFile("b/c/.z"))), "in\x00b/c/.z", "WriteFile")
	s.Gives(text("in\x00a/x.txt"), "ReadFile", nil, text("file://"+folder+"/a/x.txt"))
	for pattern, want := range map[string][]string{
		"a/*": {"a/x.txt", "a/y.txt"}, "./a/[!x].*": {"./a/y.txt"}, "*/*/*": {"b/c/.z"}, "a/x.txt": {"a/x.txt"},
		folder + "/?": {folder + "/a", folder + "/b"}, "[": nil, "": nil, "none/*": nil,
	} {
		s.Gives(texts(want...), "MatchingFiles", nil, text(pattern))
	}
	s.Fails(status.NotFound, "absent", "ReadFile", nil, text("absent"))
	s.Fails(status.FailedPrecondition, "is a directory", "ReadFile", nil, text("a"))
	s.Fails(status.FailedPrecondition, "is a directory", "WriteFile", nil, text("a"), text(""))
	s.Fails(status.Unimplemented, "only local files", "ReadFile", nil, text("other://bucket/x"))
	s.Fails(status.InvalidArgument, "rank 0", "ReadFile", nil, texts("a", "b"))
}

func TestShardsAreSavedMergedAndRestored(t *testing.T) {
	t.Chdir(t.TempDir())
	s, float := NewScript(t), Attrs{"dtypes": []tensor.DType{tensor.Float32}}
	s.Do("SaveV2", nil, text("temp/0"), texts("w", "name"), texts("4 0,2", ""), List{Floats(1, 2), text("n")})
	s.Do("SaveV2", nil, text("temp/1"), texts("w"), texts("4 2,2"), List{Floats(3, 4)})
	s.Fails(status.InvalidArgument, "does not exist", "MergeV2Checkpoints", nil, texts("temp/0", "temp/2"), text("all"))
	s.Do("MergeV2Checkpoints", Attrs{"allow_missing_files": true}, texts("temp/0", "temp/1", "temp/2"), text("all"))
	s.Gives(texts("all.data-00000-of-00002", "all.data-00001-of-00002", "all.index"), "MatchingFiles", nil, text("*"))

	whole := s.Do("RestoreV2", float, text("all"), texts("w"), texts(""))
	Shows(t, tensor.Data[float32](whole), []float32{1, 2, 3, 4}, "SaveV2", "MergeV2Checkpoints", "RestoreV2")
	s.Gives(Floats(2, 3), "RestoreSlice", Attrs{"dt": tensor.Float32}, text("all"), text("w"), text("4 1,2"))
	s.Gives(text("n"), "Restore", Attrs{"dt": tensor.String}, text("all"), text("name"))

	s.Fails(status.InvalidArgument, "has 2 elements", "RestoreV2", float, text("all"), texts("w", "name"), texts("", ""))
	s.Fails(status.InvalidArgument, "not a shape and a slice", "RestoreV2", float, text("all"), texts("w"), texts("4 3,2"))
	s.Fails(status.NotFound, "other.index", "RestoreV2", float, text("other"), texts("w"), texts(""))
	s.Fails(status.DataLoss, "by its prefix", "RestoreV2", float, text("all.index"), texts("w"), texts(""))
	s.Fails(status.NotFound, "no/such", "SaveV2", nil, text("no/such/p"), texts("w"), texts(""), List{Floats(1)})
	status.Check(os.WriteFile("old", nil, 0o666))
	s.Fails(status.Unimplemented, "single-file", "RestoreV2", float, text("old"), texts("w"), texts(""))
}
