// Package files holds the ops that read and write files and checkpoints.
package files

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/textual"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "ReadFile", Traits: op.ReadsFiles, New: op.Fixed(shapesOfScalars, runReadFile)},
		op.Def{Name: "WriteFile", New: op.Fixed(shapesOfScalars, runWriteFile)},
		op.Def{Name: "MatchingFiles", Traits: op.ReadsFiles, New: op.Fixed(shapeOfMatches, runMatchingFiles)},
	)
}

func shapesOfScalars(s *op.Shapes) {
	s.ScalarsFrom(0)
	op.ShapesScalar(s)
}

func runReadFile(c *op.Call) {
	data := status.Must(c.Env.Files.Read(op.In[string](c, 0)[0]))
	op.Out[string](c, 0)[0] = textual.Of(data)
}

func runWriteFile(c *op.Call) {
	status.Check(c.Env.Files.Write(op.In[string](c, 0)[0], op.In[string](c, 1)[0]))
}

func shapeOfMatches(s *op.Shapes) {
	s.Set(0, tensor.Unknown)
	if shape := s.Shape(0); len(shape) > 1 {
		status.Refusef("pattern must be a scalar or a vector, got shape %v", shape)
	}
}

func runMatchingFiles(c *op.Call) {
	var names []string
	for _, pattern := range op.In[string](c, 0) {
		names = append(names, glob(c, pattern)...)
	}
	slices.Sort(names)
	c.SetOut(0, c.Own(tensor.Vector(names...)))
}

// glob returns the paths that match a shell pattern, spelled as the pattern spells them. It throws.
func glob(c *op.Call, pattern string) []string {
	path := status.Must(fileio.Path(pattern))
	if path == "" {
		return nil
	}
	found := []string{""}
	for part := range strings.SplitAfterSeq(path, "/") {
		name, isFolder := strings.CutSuffix(part, "/")
		var next []string
		for _, parent := range found {
			status.Check(c.Team().Cancel.Err())
			for _, child := range matchesIn(c.Env.Files, parent, name, isFolder) {
				if isFolder {
					child += "/"
				}
				next = append(next, parent+child)
			}
		}
		found = next
	}
	if scheme, ok := strings.CutSuffix(pattern, path); ok {
		for i := range found {
			found[i] = scheme + found[i]
		}
	}
	return found
}

// matchesIn returns the names in a folder that match a pattern. The folder is empty or ends in a slash. If onTheWay is
// set, more of the path follows, and a name without wildcards is not looked up, because it may lie above the folders
// that the model may read. It throws.
func matchesIn(access *fileio.Access, folder, pattern string, onTheWay bool) []string {
	if !strings.ContainsAny(pattern, `*?[\`) {
		if !onTheWay {
			if _, err := access.Stat(folder + pattern); !isThere(err) {
				return nil
			}
		}
		return []string{pattern}
	}
	names, err := access.List(folder + ".")
	if !isThere(err) {
		return nil
	}
	pattern = strings.ReplaceAll(pattern, "[!", "[^")
	return slices.DeleteFunc(names, func(name string) bool {
		matches, _ := filepath.Match(pattern, name)
		return !matches
	})
}

// isThere reports whether a look-up succeeded. It is false for an error of the operating system, and throws if the
// model is not allowed to look.
func isThere(err error) bool {
	if refusal, ok := errors.AsType[*status.Error](err); ok {
		status.Throw(refusal)
	}
	return err == nil
}
