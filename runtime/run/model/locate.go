package model

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"libtfgo/internal/text"
	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/status"
)

const (
	// searchDepth and searchEntries bound the search below a folder that is not a model.
	searchDepth, searchEntries = 3, 5000
	mostSuggestions            = 5
)

func isFile(path ...string) bool {
	info, err := os.Stat(filepath.Join(path...))
	return err == nil && info.Mode().IsRegular()
}

// graphFileIn returns the path of saved_model.pb or saved_model.pbtxt in a folder, or "".
func graphFileIn(folder string) string {
	for _, name := range []string{binaryFile, textFile} {
		if isFile(folder, name) {
			return filepath.Join(folder, name)
		}
	}
	return ""
}

// locate returns the folder of a SavedModel or the file of a GraphDef. For anything else it says what that is.
func locate(path string) (found string, isSavedModel bool, err error) {
	if local, err := fileio.Path(path); err == nil { // Any other URL is explained below.
		path = local
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", false, whyAbsent(path, err)
	case !info.IsDir() && slices.Contains([]string{binaryFile, textFile}, filepath.Base(path)) && isFile(path):
		return locate(filepath.Dir(path))
	case info.IsDir() && graphFileIn(path) != "":
		what, _ := identify(graphFileIn(path))
		if slices.Contains([]kind{lfsPointer, webPage, emptyFile, onnx, tflite}, what) {
			return "", false, what.at(graphFileIn(path))
		}
		return path, true, nil
	case info.IsDir():
		found, err = locateIn(path)
		if refusal, ok := errors.AsType[*Refusal](err); ok {
			refusal.code = status.NotFound
		}
		return found, false, err
	case !info.Mode().IsRegular():
		return "", false, refuse(path, "a pipe or a device", "A model must be a folder or a file.")
	}
	what, known := identify(path)
	if parent := savedModelAbove(path); parent != "" && isPartOf(parent, path) {
		return "", false, suggest(path, "a part of a SavedModel", parent)
	} else if known {
		return "", false, what.at(path)
	}
	return path, false, nil
}

func whyAbsent(path string, err error) error {
	switch {
	case !errors.Is(err, fs.ErrNotExist):
		return err
	case strings.Contains(path, "://"):
		return &Refusal{
			Path: path, What: "an address", Advice: "libtfgo reads only local files; download the model first.",
			code: status.Unimplemented,
		}
	case isFile(path+".index") && savedModelAbove(path) != "":
		return suggest(path, "the checkpoint of a SavedModel", savedModelAbove(path))
	case isFile(path + ".index"):
		return loneCheckpoint.at(path)
	}
	return status.Errorf(status.NotFound, "there is no model at %q: no such file or folder", path)
}

// savedModelAbove returns the SavedModel that is one or two folders above path, or "".
func savedModelAbove(path string) string {
	for _, up := range []string{"..", "../.."} {
		if folder := filepath.Join(path, up); graphFileIn(folder) != "" {
			return folder
		}
	}
	return ""
}

// isPartOf reports whether TensorFlow wrote path as part of the SavedModel in folder.
func isPartOf(folder, path string) bool {
	folder, _ = filepath.Abs(folder) // Without a working directory, nothing matches.
	path, _ = filepath.Abs(path)
	top, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(path, folder), "/"), "/")
	return slices.Contains(parts, top)
}

// parts are what a SavedModel's folder holds. The graph comes first.
var parts = []string{
	binaryFile, textFile, fingerprintFile, "keras_metadata.pb", "variables", "assets", "assets.extra",
}

func refuse(path, what, advice string) *Refusal {
	return &Refusal{Path: path, What: what, Advice: advice}
}

func suggest(path, what string, folders ...string) *Refusal {
	advice := "Give the folder that holds saved_model.pb:"
	for _, folder := range folders[:min(len(folders), mostSuggestions)] {
		advice += "\n  " + text.Shell(folder)
	}
	if len(folders) > mostSuggestions {
		advice += fmt.Sprintf("\n  and %d more", len(folders)-mostSuggestions)
	}
	return refuse(path, what, advice)
}

// locateIn returns the only GraphDef in a folder that is not a SavedModel.
func locateIn(folder string) (string, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return "", err
	}
	if parent := savedModelAbove(folder); parent != "" && isPartOf(parent, folder) {
		return "", suggest(folder, "a folder inside a SavedModel", parent)
	}
	if below := savedModelsBelow(folder); len(below) > 0 {
		return "", suggestBelow(folder, below)
	}
	switch {
	case isFile(folder, "config.json") && isFile(folder, "model.weights.h5"):
		return "", kerasModel.at(folder)
	case isFile(folder, "tfhub_module.pb"):
		return "", hubModule.at(folder)
	case isFile(folder, "variables", "variables.index"):
		return "", refuse(folder, "a SavedModel that has lost its saved_model.pb", "Copy or export it again.")
	}
	var graphs []string
	var foreign *Refusal
	for _, entry := range entries[:min(len(entries), searchEntries)] {
		path, extension := filepath.Join(folder, entry.Name()), strings.ToLower(filepath.Ext(entry.Name()))
		if !isFile(path) {
			continue
		}
		what, known := identify(path)
		switch isGraph := extension == ".pb" || extension == ".pbtxt"; {
		case isGraph && !known:
			graphs = append(graphs, path)
		case known && foreign == nil && (isGraph || !slices.Contains([]kind{inputFile, emptyFile, webPage}, what)):
			foreign = what.at(path)
		}
	}
	switch {
	case len(graphs) == 1 && (foreign == nil || filepath.Ext(graphs[0]) == ".pb"):
		return graphs[0], nil
	case len(graphs) > 1:
		return "", refuse(folder, "a folder with several graphs", "Give one of them: "+text.List(graphs))
	case foreign != nil:
		return "", refuse(folder, "a folder without saved_model.pb", foreign.Error())
	case savedModelAbove(folder) != "":
		return "", suggest(folder, "a folder inside a SavedModel", savedModelAbove(folder))
	}
	return "", refuse(folder, "a folder without saved_model.pb",
		"Give the folder of a SavedModel, or the .pb file of a frozen graph.")
}

// savedModelsBelow returns those at the least depth that has any.
func savedModelsBelow(root string) (found []string) {
	level, budget := []string{root}, searchEntries
	for depth := 0; depth < searchDepth && found == nil; depth++ {
		var next []string
		for _, folder := range level {
			entries, _ := os.ReadDir(folder) // A folder that cannot be read has nothing to suggest.
			for _, entry := range entries {
				budget--
				if budget < 0 {
					return found
				}
				if entry.Type().IsRegular() || strings.HasPrefix(entry.Name(), ".") {
					continue
				}
				if path := filepath.Join(folder, entry.Name()); graphFileIn(path) != "" {
					found = append(found, path)
				} else if entry.IsDir() {
					next = append(next, path)
				}
			}
		}
		level = next
	}
	return found
}

func suggestBelow(folder string, below []string) *Refusal {
	version := func(path string) int64 {
		number, err := strconv.ParseInt(filepath.Base(path), 10, 64)
		if err == nil && filepath.Dir(path) == filepath.Clean(folder) {
			return number
		}
		return -1
	}
	slices.SortStableFunc(below, func(a, b string) int { return cmp.Compare(version(b), version(a)) })
	if version(below[0]) >= 0 {
		return suggest(folder,
			"a folder of numbered versions for TensorFlow Serving, of which the latest is "+filepath.Base(below[0]), below...)
	}
	return suggest(folder, "not a model itself, but has "+text.Count(len(below), "SavedModel")+" below it", below...)
}
