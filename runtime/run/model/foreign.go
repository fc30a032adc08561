package model

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"libtfgo/internal/text"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/kernels/image/codec"
)

const (
	headBytes   = 4096
	exportKeras = "Export it as a SavedModel, in Python with TensorFlow, and load that folder:\n" +
		"  import keras; keras.models.load_model(PYTHON).export(\"exported\")"
	needsNetwork = "It has no graph to run. In Python, build the model, load these weights, " +
		"and export a SavedModel with model.export(\"exported\") or tf.saved_model.save(model, \"exported\")."
	throughONNX = "Export it to ONNX with torch.onnx.export, and convert that to a SavedModel with onnx2tf."
)

// kind is something that is taken for a model and is not one. In its advice, SHELL and PYTHON stand for its path.
type kind struct{ what, advice string }

var (
	kerasModel   = kind{"a Keras model", exportKeras}
	kerasHDF5    = kind{"a Keras model in HDF5 (.h5)", exportKeras}
	kerasWeights = kind{"an HDF5 file of Keras weights", needsNetwork}
	tflite       = kind{
		"a TensorFlow Lite (LiteRT) model",
		"It cannot be converted back. Load the SavedModel that it was made from, or run it with LiteRT.",
	}
	onnx = kind{"an ONNX model", "Run it with ONNX Runtime, or convert it to a SavedModel and load that " +
		"folder:\n  onnx2tf -i SHELL -o exported -osd"}
	loneCheckpoint = kind{"a TensorFlow checkpoint", needsNetwork}
	pytorch        = kind{"a PyTorch file", throughONNX}
	pickle         = kind{
		"a Python pickle, such as one of PyTorch or scikit-learn",
		"libtfgo runs only TensorFlow's graphs.",
	}
	safetensors = kind{"a safetensors file of weights", needsNetwork}
	gguf        = kind{"a GGUF model", "Run it with llama.cpp."}
	tfjs        = kind{
		"a TensorFlow.js model", "Load the SavedModel that it was made from, or convert it with tensorflowjs_converter.",
	}
	hubModule = kind{
		"a TensorFlow Hub module of TensorFlow 1",
		"In Python, load it with hub.load, and export it with tf.saved_model.save.",
	}
	zipArchive = kind{
		"a zip archive", "Unpack it, and load the folder that holds saved_model.pb:\n  unzip SHELL -d unpacked",
	}
	tarArchive = kind{
		"a tar archive or a compressed file",
		"Unpack it, and load the folder that holds saved_model.pb:\n  mkdir unpacked && tar -xf SHELL -C unpacked",
	}
	lfsPointer   = kind{"a Git LFS pointer that stands in for the real file", "Fetch that with:\n  git lfs pull"}
	webPage      = kind{"a web page", "A download may have saved it in place of the model; download the raw file."}
	storedXLA    = kind{"a compiled XLA program", "A program loads it through tfgo/local_service.h."}
	hloModule    = kind{"an XLA module (HLO or StableHLO)", "Compile it with:\n  tfgo compile SHELL"}
	inputFile    = kind{"data, such as an input", "In a command, the model comes first: tfgo run MODEL SHELL"}
	renamedModel = kind{
		"the graph of a SavedModel", "Name it saved_model.pb, in a folder with its variables, and load that folder.",
	}
	emptyFile = kind{"empty", "A download or an export may have failed."}
)

// magics are how files start.
var magics = []struct {
	start string
	kind  kind
}{
	{"\x1f\x8b", tarArchive}, {"BZh", tarArchive}, {"\xfd7zXZ", tarArchive}, {"\x28\xb5\x2f\xfd", tarArchive},
	{"GGUF", gguf}, {"TFGO-AOT", storedXLA}, {"ML\xefR", hloModule}, {"\x93NUMPY", inputFile},
	{"\x80\x02", pickle}, {"\x80\x03", pickle}, {"\x80\x04", pickle}, {"\x80\x05", pickle},
}

// byExtension serves where the contents say nothing, as those of a damaged file do.
var byExtension = map[string]kind{
	".keras": kerasModel, ".h5": kerasHDF5, ".hdf5": kerasHDF5, ".tflite": tflite, ".lite": tflite, ".onnx": onnx,
	".pt": pytorch, ".pth": pytorch, ".safetensors": safetensors, ".gguf": gguf,
	".csv": inputFile, ".tsv": inputFile, ".json": inputFile, ".jsonl": inputFile,
}

func isCheckpointPart(name string) bool {
	isShard, _ := path.Match("*.data-?????-of-?????", name) // The pattern is well formed.
	return isShard || name == "checkpoint" || slices.Contains([]string{".index", ".meta", ".ckpt"}, path.Ext(name))
}

func isHTML(head []byte) bool {
	start := bytes.ToLower(bytes.TrimSpace(head))
	return bytes.HasPrefix(start, []byte("<!doctype html")) || bytes.HasPrefix(start, []byte("<html"))
}

// identify returns what a regular file is by its contents, if it is of a known kind other than a graph.
func identify(name string) (kind, bool) {
	file, err := os.Open(name)
	if err != nil {
		return kind{}, false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, headBytes)) // What cannot be read is reported when it is read as a graph.
	at := func(offset int, mark string) bool {
		return bytes.HasPrefix(head[min(offset, len(head)):], []byte(mark))
	}
	switch {
	case len(head) == 0:
		return emptyFile, true
	case at(0, "\x89HDF\r\n\x1a\n") && strings.Contains(filepath.Base(name), "weights"):
		return kerasWeights, true
	case at(0, "\x89HDF\r\n\x1a\n"):
		return kerasHDF5, true
	case at(4, "TFL3"):
		return tflite, true
	case at(0, "PK\x03\x04"):
		return identifyZip(name), true
	case at(257, "ustar"):
		return tarArchive, true
	case at(4, "\x00\x00\x00\x00{\""):
		return safetensors, true
	case codec.FormatOf(string(head)) != codec.Unknown:
		return inputFile, true
	case isHTML(head):
		return webPage, true
	case at(0, "{") && (bytes.Contains(head, []byte(`"modelTopology"`)) ||
		bytes.Contains(head, []byte(`"weightsManifest"`))):
		return tfjs, true
	case at(0, "version https://git-lfs"):
		return lfsPointer, true
	case isCheckpointPart(filepath.Base(name)) || at(0, "model_checkpoint_path:"):
		return loneCheckpoint, true
	case at(0, "\x08"):
		return identifyMessage(head)
	}
	for _, magic := range magics {
		if at(0, magic.start) {
			return magic.kind, true
		}
	}
	return kind{}, false
}

// identifyMessage tells apart two messages that start with a version. ONNX has fields beyond the second.
func identifyMessage(head []byte) (kind, bool) {
	const metaGraphs, onnxGraph = 2, 7
	for last := protowire.Number(0); ; {
		number, wireType, tagSize := protowire.ConsumeTag(head)
		if tagSize < 0 {
			return renamedModel, last == metaGraphs
		}
		size := protowire.ConsumeFieldValue(number, wireType, head[tagSize:])
		if number == onnxGraph && wireType == protowire.BytesType || number > metaGraphs && last == metaGraphs {
			return onnx, true
		}
		if size < 0 {
			return renamedModel, number == metaGraphs
		}
		head, last = head[tagSize+size:], number
	}
}

func identifyZip(name string) kind {
	archive, err := zip.OpenReader(name)
	if err != nil {
		return kind{"a zip archive, such as a .keras file, that is damaged or cut off", "Download or export it again."}
	}
	defer archive.Close()
	has := func(pattern string) bool {
		return slices.ContainsFunc(archive.File, func(file *zip.File) bool {
			matches, _ := path.Match(pattern, path.Base(file.Name))
			return matches
		})
	}
	switch {
	case has("saved_model.pb*"):
	case has("config.json") && has("model.weights.*"):
		return kerasModel
	case has("data.pkl"):
		return pytorch
	case has("*.npy"):
		return inputFile
	}
	return zipArchive
}

// Refusal says what a path is in place of a model, and what to do about it.
type Refusal struct {
	Path, What, Advice string
	kind               kind
	code               status.Code
}

// Unwrap gives the refusal its status code.
func (r *Refusal) Unwrap() error {
	return status.Errorf(cmp.Or(r.code, status.InvalidArgument), "%s", r.What)
}

func (r *Refusal) Error() string { return text.Printable(r.Path) + " is " + r.What + ".\n" + r.Advice }

func (k kind) at(path string) *Refusal {
	quoted, _ := text.JSON(path) // A string always has a form in JSON, which Python reads too.
	advice := strings.NewReplacer("SHELL", text.Shell(path), "PYTHON", string(quoted)).Replace(k.advice)
	return &Refusal{Path: path, What: k.what + ", not a SavedModel or a GraphDef", Advice: advice, kind: k}
}

// Identify says what is at path, for a command that wants an XLA module. It returns "" for one, and for what is
// unknown.
func Identify(path string) string {
	m, err := Inspect(path)
	if refusal := (*Refusal)(nil); errors.As(err, &refusal) && refusal.kind != hloModule {
		return refusal.kind.what
	} else if err != nil {
		return ""
	}
	m.Close()
	return "a TensorFlow model"
}
