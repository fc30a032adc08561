package fileio

import (
	"regexp"
	"strings"

	"libtfgo/runtime/base/status"
)

// scheme matches what TensorFlow takes for the name of a file system, which is narrower than the scheme of a URL.
var scheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9.]*$`)

// Path returns the local path that a name stands for, which is the name itself unless it starts with file://. Other
// file systems, such as gs://, are UNIMPLEMENTED. Call it before any function of filepath, which would drop a slash.
func Path(name string) (string, error) {
	system, rest, found := strings.Cut(name, "://")
	switch {
	case !found || !scheme.MatchString(system):
		return name, nil
	case system != "file":
		return "", status.Unimplementedf(
			"the file system %q of %q is not supported: only local files are", system, name)
	}
	_, path, found := strings.Cut(rest, "/") // What comes before is a host.
	if !found {
		return "", status.Errorf(status.NotFound, "%q names no file: write file:// and then an absolute path", name)
	}
	return "/" + path, nil
}
