package input

import (
	"bytes"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"libtfgo/cmd/tfgo/internal/array"
	"libtfgo/cmd/tfgo/internal/npy"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/image/codec"
	"libtfgo/runtime/run/model"
)

// The formats of input files.
const (
	NPY   = "npy"
	NPZ   = "npz"
	JSON  = "json"
	CSV   = "csv"
	Image = "image"
	// Bytes is a whole file as one string, for a model that decodes it.
	Bytes = "bytes"
)

// Formats lists them all.
var Formats = []string{NPY, NPZ, JSON, CSV, Image, Bytes}

var (
	byExtension = map[string]string{
		".json": JSON, ".jsonl": JSON, ".ndjson": JSON, ".csv": CSV, ".tsv": CSV, ".npy": NPY, ".npz": NPZ,
	}
	otherImage = regexp.MustCompile(`(?s)^(RIFF.{1,4}WEBP|II\*\x00|MM\x00\*|....ftyp(heic|heix|mif1|avif))`)
	jsonStart  = regexp.MustCompile(`^\x{feff}?\s*[\[{]`)
)

// formatOf goes by a file's first bytes, then by its name, and then by what the model takes.
func formatOf(path string, data []byte, specs []model.Spec) (string, error) {
	head := data[:min(len(data), 512)]
	only, notOne := array.Only(specs)
	takesBytes := notOne == nil && only.DType == tensor.String
	hasZero := slices.Contains(head, 0)
	if isUTF16(head) {
		head = bytes.ReplaceAll(head[2:], []byte{0}, nil)
	}
	switch named, image := byExtension[strings.ToLower(filepath.Ext(path))], codec.FormatOf(string(head)); {
	case bytes.HasPrefix(head, []byte(npy.Magic)):
		return NPY, nil
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		return NPZ, nil
	case image != codec.Unknown && (hasZero || image == codec.JPEG) && !isUTF16(data): // Text may start with BM too.
		return Image, nil
	case bytes.HasPrefix(head, []byte("\xd0\xcf\x11\xe0")):
		return "", errors.New("it is an Excel workbook or another Office file; save the sheet as CSV")
	case named != "":
		return named, nil
	case jsonStart.Match(head) && (path == Stdin || !takesBytes):
		return JSON, nil
	case takesBytes:
		return Bytes, nil
	case otherImage.Match(head):
		return "", errors.New("it is a WebP, TIFF, HEIC or AVIF image; convert it to PNG or JPEG")
	case !isUTF16(data) && hasZero && !utf8.Valid(data):
		return "", errors.New("it is not a .npy, .npz, JSON or CSV file, nor a PNG, JPEG, GIF or BMP image")
	}
	return CSV, nil
}
