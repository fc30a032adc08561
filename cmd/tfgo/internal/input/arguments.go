// Package input finds the files that a command names, and reads each as the format that it has.
package input

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"libtfgo/internal/text"
	"libtfgo/runtime/base/fileio"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Named is one input that is the same in every run. It has either a Path or a Literal.
type Named struct {
	Name, Path, Literal string
}

// Arguments are the inputs that a command was given.
type Arguments struct {
	// Files are each one run, or several if they hold several items.
	Files []string
	Named []Named
}

// Parse reads arguments of the forms FILE, FOLDER and NAME=FILE, and values of the form NAME=VALUE. IsInput tells
// NAME=FILE from a file that has = in its name and is missing.
func Parse(arguments, values []string, isInput func(name string) bool) (a Arguments, err error) {
	for _, argument := range arguments {
		if argument, err = fileio.Path(argument); err != nil {
			return a, err
		}
		info, err := os.Stat(argument)
		name, path, isNamed := strings.Cut(argument, "=")
		switch {
		case argument == Stdin:
			a.Files = append(a.Files, argument)
		case err != nil && isNamed && (isInput(name) || exists(path) || !strings.Contains(name, "/")):
			if !exists(path) && (path == "" || json.Valid([]byte(path))) {
				return a, fmt.Errorf("there is no file %s; to give the value itself, write --value %s",
					text.Quote(path), text.Shell(argument))
			}
			if path, err = fileio.Path(path); err != nil {
				return a, err
			}
			a.Named = append(a.Named, Named{Name: name, Path: path})
		case err == nil && info.IsDir():
			a.Files, err = appendFolder(a.Files, argument)
			if err != nil {
				return a, err
			}
		default:
			a.Files = append(a.Files, argument)
		}
	}
	for _, value := range values {
		name, literal, isNamed := strings.Cut(value, "=")
		if !isNamed {
			return a, fmt.Errorf("--value must be NAME=VALUE, not %s", text.Quote(value))
		}
		a.Named = append(a.Named, Named{Name: name, Literal: literal})
	}
	stdins := 0
	for _, path := range a.Paths() {
		if path == Stdin {
			stdins++
		}
	}
	if stdins > 1 {
		return a, errors.New("only one input can come from standard input")
	}
	return a, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil || path == Stdin
}

// appendFolder adds the files of a folder, without those that are hidden.
func appendFolder(files []string, folder string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	before := len(files)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if info, err := os.Stat(path); !strings.HasPrefix(entry.Name(), ".") && (err != nil || info.Mode().IsRegular()) {
			files = append(files, path)
		}
	}
	if err == nil && len(files) == before {
		err = fmt.Errorf("the folder %q holds no files; those in folders below it are not read", folder)
	}
	return files, err
}

// Paths returns every file that will be read.
func (a Arguments) Paths() []string {
	paths := a.Files[:len(a.Files):len(a.Files)]
	for _, named := range a.Named {
		if named.Path != "" {
			paths = append(paths, named.Path)
		}
	}
	return paths
}
