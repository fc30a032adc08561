package custom

import (
	"debug/elf"
	"strings"

	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/status"
)

// Inspect returns the shared libraries that the one at path needs. It refuses a file that would end the process if it
// were loaded, and one that needs TensorFlow's C++. Other faults are left for the loader to explain.
func Inspect(path string) (needed []string, err error) {
	defer status.Catch(&err)
	file := status.Must(fileio.Anywhere.Open(path))
	defer file.Close()
	if !status.Must(file.Stat()).Mode().IsRegular() {
		return nil, status.Errorf(status.NotFound, "%s is not a file, so it is no shared library", path)
	}
	library, err := elf.NewFile(file)
	if err != nil {
		return nil, status.Errorf(status.NotFound, "%s is cut off, or is not a shared library for Linux: %v", path, err)
	}
	for _, segment := range library.Progs {
		if end := segment.Off + segment.Filesz; end > uint64(file.Size) {
			return nil, status.Errorf(status.DataLoss, "%s is cut off: it has %d bytes, and needs %d", path, file.Size, end)
		}
	}
	symbols, _ := library.ImportedSymbols()
	for _, symbol := range symbols {
		if isOfTensorFlowsCpp(symbol.Name) {
			return nil, needsCpp(path, symbol.Name)
		}
	}
	needed, _ = library.ImportedLibraries()
	return needed, nil
}

// isOfTensorFlowsCpp reports whether a mangled name lies in one of TensorFlow's namespaces.
func isOfTensorFlowsCpp(symbol string) bool {
	rest, isMangled := strings.CutPrefix(symbol, "_Z")
	rest = strings.TrimLeft(rest, "NKTVIS") // These mark a nested name, a const method, and the tables of a class.
	return isMangled && (strings.HasPrefix(rest, "10tensorflow") || strings.HasPrefix(rest, "3tsl"))
}

// Explain returns the error for a library that the loader has refused in the given words.
func Explain(path, complaint string) error {
	_, symbol, _ := strings.Cut(complaint, "undefined symbol: ")
	switch {
	case isOfTensorFlowsCpp(symbol):
		return needsCpp(path, symbol)
	case strings.HasPrefix(symbol, "TF_") || strings.HasPrefix(symbol, "TFE_"):
		return status.Unimplementedf("%s needs the function %s, which libtfgo does not have", path, symbol)
	case strings.HasPrefix(complaint, "libtensorflow"):
		complaint += "; link the library with -ltfgo, or with no library of TensorFlow's"
	}
	return status.Errorf(status.NotFound, "cannot load %s: %s", path, complaint)
}

// needsCpp returns the error for a library that uses a symbol of TensorFlow's C++.
func needsCpp(path, symbol string) error {
	return status.Unimplementedf("%s needs TensorFlow's C++, such as %.100s, and libtfgo loads only ops that are "+
		"written against the C headers kernels.h and ops.h", path, symbol)
}
