package model

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/known/emptypb"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/messages"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/graph"
)

const binaryFile, textFile, fingerprintFile = "saved_model.pb", "saved_model.pbtxt", "fingerprint.pb"

// Read returns the meta graph in a SavedModel's folder that has exactly the given tags and, if it is asked to, that in
// binary form too.
func Read(folder string, tags []string, serializes bool) (meta *tfpb.MetaGraphDef, serialized []byte, err error) {
	model, file, err := readAll(folder)
	if err != nil {
		return nil, nil, err
	}
	at, err := findTags(folder, model.MetaGraphs, tags)
	if err != nil {
		return nil, nil, err
	}
	meta = model.MetaGraphs[at]
	switch {
	case !serializes:
	case file.text != nil:
		serialized, err = messages.Marshal(meta)
	default:
		serialized = file.metaGraphs[at]
	}
	return meta, serialized, err
}

// The numbers of two fields: in a SavedModel, and in a meta graph.
const metaGraphsField, graphField = 2, 2

// parseBinary leaves the bodies of functions for later.
func (c *contents) parseBinary(file []byte, model *tfpb.SavedModel) error {
	return messages.MergeExcept(file, model, messages.Takers{metaGraphsField: func(data []byte) error {
		meta := &tfpb.MetaGraphDef{}
		c.metaGraphs = append(c.metaGraphs, data)
		model.MetaGraphs = append(model.MetaGraphs, meta)
		return messages.MergeExcept(data, meta, messages.Takers{graphField: func(data []byte) error {
			if meta.GraphDef == nil {
				meta.GraphDef = &tfpb.GraphDef{}
			}
			return graph.ParseShelving(data, meta.GraphDef)
		}})
	}})
}

// findTags returns the place of the meta graph that has exactly the given tags.
func findTags(folder string, graphs []*tfpb.MetaGraphDef, tags []string) (int, error) {
	if len(graphs) == 0 {
		return 0, holdsNoGraph(folder)
	}
	var available [][]string
	for i, meta := range graphs {
		own := tagSet(meta.GetMetaInfoDef().GetTags())
		if slices.Equal(own, tagSet(tags)) {
			return i, nil
		}
		available = append(available, own)
	}
	return 0, status.Errorf(status.NotFound, "the model %q has no graph with the tags %q; its tags are %q",
		folder, tags, available)
}

func holdsNoGraph(folder string) error {
	return status.Errorf(status.NotFound,
		"the SavedModel in %q holds no graph: its file is empty, or of another kind", folder)
}

func tagSet(tags []string) []string { return slices.Compact(slices.Sorted(slices.Values(tags))) }

// contents has the bytes of a SavedModel's text file, or those of each meta graph in its binary one. Serializing a meta
// graph again would take as long as parsing it.
type contents struct {
	text       []byte
	metaGraphs [][]byte
}

// readAll returns all the meta graphs in a SavedModel's folder.
func readAll(folder string) (_ *tfpb.SavedModel, file contents, _ error) {
	for _, format := range []struct {
		file  string
		parse func([]byte, *tfpb.SavedModel) error
	}{{binaryFile, file.parseBinary}, {textFile, parseText[*tfpb.SavedModel]}} {
		path := filepath.Join(folder, format.file)
		info, err := os.Stat(path)
		if errors.Is(err, fs.ErrPermission) {
			return nil, file, status.Errorf(status.PermissionDenied, "%v", err)
		}
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		if err := messages.CheckSize(int(info.Size())); err != nil {
			return nil, file, fmt.Errorf("reading %q: %w", path, err)
		}
		if err := buffer.CheckProcess(int(info.Size()), 2); err != nil { // The file, and the message that it becomes.
			return nil, file, fmt.Errorf("reading %q: %w", path, err)
		}
		data, err := os.ReadFile(path) //nolint:gosec // The caller chooses the model.
		if err != nil {
			return nil, file, err
		}
		model := &tfpb.SavedModel{}
		if err := format.parse(data, model); err != nil {
			return nil, file, status.Errorf(status.OutOfRange, "%q (%d bytes) is damaged or cut off: %v", path, len(data), err)
		}
		if format.file == textFile {
			file.text = data
		}
		return model, file, nil
	}
	return nil, file, status.Errorf(status.NotFound, "%q is not a SavedModel: %s", folder, whyNotAModel(folder))
}

// watch returns a function that gives ABORTED if another model has since taken the place of the one in a folder. The
// graph may then be that of one, and the variables or assets those of the other.
func watch(folder string) (checkUnchanged func() error) {
	stat := func() fs.FileInfo {
		binary, _ := os.Stat(filepath.Join(folder, binaryFile))
		text, _ := os.Stat(filepath.Join(folder, textFile))
		return cmp.Or(binary, text)
	}
	before := stat()
	return func() error {
		now := stat()
		if before == nil || now == nil ||
			os.SameFile(now, before) && now.Size() == before.Size() && now.ModTime().Equal(before.ModTime()) {
			return nil
		}
		return status.Errorf(status.Aborted, "%q was replaced while the model was being loaded; load it again",
			filepath.Join(folder, before.Name()))
	}
}

func whyNotAModel(folder string) string {
	switch info, err := os.Stat(folder); {
	case err != nil:
		return "there is no such folder"
	case !info.IsDir():
		return "it is a file; pass the folder that holds saved_model.pb"
	}
	return "it holds neither saved_model.pb nor saved_model.pbtxt"
}

// parseText reads a message in text form. It passes over the fields that libtfgo does not use, since text has no way to
// keep them.
func parseText[M proto.Message](text []byte, message M) error {
	return messages.UnmarshalText(text, message, prototext.UnmarshalOptions{
		DiscardUnknown: true, Resolver: assetResolver{},
	})
}

// assetResolver reads an Any as an empty message, unless it is an asset. Each Any within an Any would be copied again.
type assetResolver struct{ *protoregistry.Types }

func (assetResolver) FindMessageByURL(url string) (protoreflect.MessageType, error) {
	if asset := (&tfpb.AssetFileDef{}).ProtoReflect(); strings.HasSuffix(url, "/"+string(asset.Descriptor().FullName())) {
		return asset.Type(), nil
	}
	return (&emptypb.Empty{}).ProtoReflect().Type(), nil
}
