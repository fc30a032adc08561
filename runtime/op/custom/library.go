package custom

import (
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
	library := readObject(file)
	for _, symbol := range library.neededSymbols() {
		if isOfTensorFlowsCpp(symbol) {
			return nil, needsCpp(path, symbol)
		}
	}
	return library.neededLibraries(), nil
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
	case strings.HasPrefix(complaint, "libtensorflow") || strings.HasPrefix(complaint, "libtfgo"):
		complaint += "; link it with neither TensorFlow nor libtfgo, since the process that loads it has the functions"
	}
	return status.Errorf(status.NotFound, "cannot load %s: %s", path, complaint)
}

// needsCpp returns the error for a library that uses a symbol of TensorFlow's C++.
func needsCpp(path, symbol string) error {
	return status.Unimplementedf("%s needs TensorFlow's C++, such as %.100s, and libtfgo loads only ops that are "+
		"written against the C headers kernels.h and ops.h", path, symbol)
}
