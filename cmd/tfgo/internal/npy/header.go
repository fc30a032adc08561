// Package npy reads and writes NumPy's .npy and .npz files.
package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"libtfgo/internal/text"
	"libtfgo/runtime/base/tensor"
)

// Magic starts every .npy file.
const Magic = "\x93NUMPY"

const maxHeaderBytes = 1 << 20

// dtypes maps NumPy's kind and size to a dtype.
var dtypes = map[string]tensor.DType{
	"b1": tensor.Bool, "f2": tensor.Float16, "f4": tensor.Float32, "f8": tensor.Float64,
	"c8": tensor.Complex64, "c16": tensor.Complex128,
	"i1": tensor.Int8, "i2": tensor.Int16, "i4": tensor.Int32, "i8": tensor.Int64,
	"u1": tensor.Uint8, "u2": tensor.Uint16, "u4": tensor.Uint32, "u8": tensor.Uint64,
}

// header says how the elements of a file are stored.
type header struct {
	// kind is NumPy's letter for the dtype, and size the bytes in an element.
	kind               byte
	size               int
	bigEndian, fortran bool
	shape              tensor.Shape
}

// The header is a Python dictionary with these three entries.
var (
	descrEntry = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([<>|=]?)([A-Za-z])(\d{0,9})(?:\[\w+\])?['"]|(\[))`)
	orderEntry = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeEntry = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\d\sL,]*)\)`)
)

var errCutOff = errors.New("it is cut off in its header")

// readHeader returns the header, and how many bytes it took.
func readHeader(r io.Reader) (h header, size int, err error) {
	start := make([]byte, len(Magic)+2)
	if _, err := io.ReadFull(r, start); err != nil || string(start[:len(Magic)]) != Magic {
		return h, 0, errors.New("it is not a .npy file")
	}
	version, length := start[len(Magic)], make([]byte, 4)
	width := map[byte]int{1: 2, 2: 4, 3: 4}[version]
	if width == 0 {
		return h, 0, fmt.Errorf("it has version %d of the .npy format, and tfgo reads 1 to 3", version)
	}
	if _, err := io.ReadFull(r, length[:width]); err != nil {
		return h, 0, errCutOff
	}
	if size = int(binary.LittleEndian.Uint32(length)); size > maxHeaderBytes {
		return h, 0, fmt.Errorf("its header has %d bytes, and the limit is %d", size, maxHeaderBytes)
	}
	dictionary := make([]byte, size)
	if _, err := io.ReadFull(r, dictionary); err != nil {
		return h, 0, errCutOff
	}
	h, err = parseHeader(string(dictionary))
	return h, len(start) + width + size, err
}

func parseHeader(dictionary string) (header, error) {
	descr := descrEntry.FindStringSubmatch(dictionary)
	order := orderEntry.FindStringSubmatch(dictionary)
	shape := shapeEntry.FindStringSubmatch(dictionary)
	damaged := fmt.Errorf("its header is damaged: %s", text.Quote(strings.TrimSpace(dictionary)))
	if descr == nil || order == nil || shape == nil {
		return header{}, damaged
	}
	if descr[4] != "" {
		return header{}, errors.New(
			"it is an array of records; save each field as an array, with np.savez(FILE, **{n: a[n] for n in a.dtype.names})")
	}
	h := header{kind: descr[2][0], bigEndian: descr[1] == ">", fortran: order[1] == "True"}
	// Objects have no size, which leaves it at zero.
	h.size, _ = strconv.Atoi(descr[3])
	if h.kind == 'U' { // Its size counts characters of UTF-32.
		h.size *= 4
	}
	for _, digits := range strings.FieldsFunc(shape[1], func(r rune) bool { return r < '0' || r > '9' }) {
		size, err := strconv.Atoi(digits)
		if err != nil {
			return header{}, damaged
		}
		h.shape = append(h.shape, size)
	}
	return h, nil
}

// dtype returns the type of the elements. NumPy stores those that it lacks, such as bfloat16, as raw bytes, which are
// taken for the dtype that is wanted.
func (h header) dtype(wanted tensor.DType) (tensor.DType, error) {
	name := string(h.kind) + strconv.Itoa(h.size)
	switch dtype, known := dtypes[name]; {
	case known:
		return dtype, nil
	case h.kind == 'S' || h.kind == 'U':
		return tensor.String, nil
	case (h.kind == 'V' || name == "f1") && wanted.Is(tensor.Float8s|1<<tensor.BFloat16) && h.size == wanted.Size():
		return wanted, nil
	case h.kind == 'O':
		return 0, errors.New("it holds pickled Python objects, which tfgo does not load; " +
			"save it with .astype(str), .astype(bytes) or a dtype of numbers")
	case h.kind == 'M' || h.kind == 'm':
		return 0, errors.New("it holds dates or durations; save it with .astype('int64'), in the unit that the model expects")
	}
	return 0, fmt.Errorf("TensorFlow has nothing like its dtype, %s; save it with .astype('float64')", name)
}

func encodeHeader(descr string, shape tensor.Shape) []byte {
	const alignment, prefix = 64, len(Magic) + 4
	var sizes strings.Builder
	for _, size := range shape {
		fmt.Fprintf(&sizes, "%d, ", size)
	}
	dictionary := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }",
		descr, strings.TrimSpace(sizes.String()))
	dictionary += strings.Repeat(" ", alignment-1-(prefix+len(dictionary))%alignment) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte(Magic+"\x01\x00"), uint16(len(dictionary))), dictionary...)
}
