package files

import (
	"path/filepath"
	"strings"

	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/checkpoint"
)

func init() {
	op.Register(
		op.Def{Name: "SaveV2", New: op.Fixed(shapesOfSave, runSave)},
		op.Def{Name: "RestoreV2", New: op.Fixed(shapesOfRestore, runRestore)},
		op.Def{Name: "Restore", New: newRestoreOne},
		op.Def{Name: "RestoreSlice", New: newRestoreOne},
		op.Def{Name: "MergeV2Checkpoints", New: newMerge},
	)
}

// The inputs of SaveV2 and of the ops that restore.
const (
	prefixInput = iota
	namesInput
	slicesInput
	firstTensorInput
)

func checkLists(s *op.Shapes, count int) {
	if shape := s.Partial(prefixInput); shape.Known() && shape.Dims.Count() != 1 {
		status.Refusef("prefix must be one string, got shape %v", shape)
	}
	for _, i := range [...]int{namesInput, slicesInput} {
		if length := s.Ranked(i, 1)[0]; !tensor.SizesMatch(length, count) {
			status.Refusef("%s has %d elements, and there are %d tensors", s.Name(i), length, count)
		}
	}
}

// sliceOf returns the slice that is given for tensor i, or nil.
func sliceOf(s *op.Shapes, i int) *checkpoint.Slice {
	if s.NumInputs() <= slicesInput {
		return nil
	}
	return status.Must(checkpoint.ParseSlice(tensor.Data[string](s.In(slicesInput))[i]))
}

func shapesOfSave(s *op.Shapes) {
	checkLists(s, s.NumInputs()-firstTensorInput)
}

func runSave(c *op.Call) {
	var items []checkpoint.Item
	for i, name := range op.In[string](c, namesInput) {
		items = append(items, checkpoint.Item{Name: name, Value: c.In(firstTensorInput + i), Slice: sliceOf(&c.Shapes, i)})
	}
	status.Check(checkpoint.Save(c.Team(), c.Env.Files, op.In[string](c, prefixInput)[0], items))
}

func shapesOfRestore(s *op.Shapes) {
	checkLists(s, s.NumOutputs())
	shapesOfSlices(s)
}

func shapesOfSlices(s *op.Shapes) {
	for o := range s.NumOutputs() {
		if slice := sliceOf(s, o); slice != nil {
			s.Set(o, slice.Shape()...)
		}
	}
}

func runRestore(c *op.Call) {
	var requests []checkpoint.Request
	for o, name := range op.In[string](c, namesInput) {
		requests = append(requests, checkpoint.Request{Name: name, DType: c.OutType(o), Slice: sliceOf(&c.Shapes, o)})
	}
	prefix := op.In[string](c, prefixInput)[0]
	results, err := checkpoint.Restore(c.Team(), c.Env.Files, prefix, requests)
	if status.CodeOf(err) == status.NotFound && glob(c, prefix+".index") == nil {
		explainMissingIndex(c, prefix)
	}
	c.Return(results, err)
}

// explainMissingIndex throws a more helpful error than NOT_FOUND if prefix names a file, and not a checkpoint.
func explainMissingIndex(c *op.Call, prefix string) {
	for _, path := range glob(c, prefix) {
		if info, err := c.Env.Files.Stat(path); err == nil && info.Mode().IsRegular() {
			if stem := strings.TrimSuffix(path, filepath.Ext(path)); glob(c, stem+".index") != nil {
				status.Throw(status.Errorf(status.DataLoss, "%s is one file of a checkpoint; name the checkpoint by its prefix, %s",
					path, stem))
			}
			status.Throw(status.Unimplementedf(
				"%s has no .index file, and the single-file checkpoints of TensorFlow 0.x are not supported", path))
		}
	}
}

func newRestoreOne(a *op.Attrs) op.Kernel {
	a.Ignore("preferred_shard")
	return op.Kernel{Run: runRestore, Shape: func(s *op.Shapes) {
		s.ScalarsFrom(0)
		shapesOfSlices(s)
	}}
}

func newMerge(a *op.Attrs) op.Kernel {
	deleteFolders, allowMissing := a.Bool("delete_old_dirs"), a.Bool("allow_missing_files")
	rule := func(s *op.Shapes) {
		s.Ranked(0, 1)
		s.Ranked(1, 0)
	}
	return op.Kernel{Shape: rule, Run: func(c *op.Call) {
		sources := op.In[string](c, 0)
		status.Check(checkpoint.Merge(c.Team(), c.Env.Files, sources, op.In[string](c, 1)[0], allowMissing))
		if !deleteFolders {
			return
		}
		for _, source := range sources {
			// This fails for a folder that holds anything else, which is meant to stay.
			_ = c.Env.Files.RemoveFolder(filepath.Dir(status.Must(fileio.Path(source))))
		}
	}}
}
