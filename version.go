package libtfgo

import (
	_ "embed"
	"strings"
)

//go:embed VERSION
var versionFile string

// Version is libtfgo's own version, as MAJOR.MINOR.PATCH. TF_Version gives that of the TensorFlow it stands in for.
func Version() string { return strings.TrimSpace(versionFile) }
