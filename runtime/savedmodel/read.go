package savedmodel

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/known/emptypb"

	"libtfgo/internal/limits"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/buffer"
	"libtfgo/runtime/status"
)

// Read returns the meta graph in a SavedModel's folder that has exactly the given tags.
func Read(folder string, tags []string) (*tfpb.MetaGraphDef, error) {
	model, err := ReadAll(folder)
	if err != nil {
		return nil, err
	}
	var available [][]string
	for _, meta := range model.MetaGraphs {
		own := tagSet(meta.GetMetaInfoDef().GetTags())
		if slices.Equal(own, tagSet(tags)) {
			return meta, nil
		}
		available = append(available, own)
	}
	return nil, status.Errorf(status.NotFound, "the SavedModel in %q has no graph with the tags %q; its tags are %q", folder, tags, available)
}

func tagSet(tags []string) []string { return slices.Compact(slices.Sorted(slices.Values(tags))) }

// ReadAll returns all the meta graphs in a SavedModel's folder.
func ReadAll(folder string) (*tfpb.SavedModel, error) {
	for _, format := range []struct {
		file  string
		parse func([]byte, proto.Message) error
	}{{"saved_model.pb", proto.Unmarshal}, {"saved_model.pbtxt", ParseText}} {
		path := filepath.Join(folder, format.file)
		info, err := os.Stat(path)
		if errors.Is(err, fs.ErrPermission) {
			return nil, status.Errorf(status.PermissionDenied, "%v", err)
		}
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		if info.Size() > limits.MessageBytes {
			return nil, status.Invalidf("%q has %d bytes, and a protocol buffer holds at most %d", path, info.Size(), limits.MessageBytes)
		}
		if err := buffer.CheckProcess(int(info.Size()), 2); err != nil { // The file, and the message that it becomes.
			return nil, fmt.Errorf("reading %q: %w", path, err)
		}
		data, err := os.ReadFile(path) //nolint:gosec // The caller chooses the model.
		if err != nil {
			return nil, status.Errorf(status.CodeOf(err), "%v", err)
		}
		model := &tfpb.SavedModel{}
		if err := format.parse(data, model); err != nil {
			return nil, status.Errorf(status.OutOfRange, "%q (%d bytes) is damaged or cut off: %v", path, len(data), err)
		}
		return model, nil
	}
	return nil, status.Errorf(status.NotFound, "%q is not a SavedModel: %s", folder, whyNotAModel(folder))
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

// ParseText reads a message in text form. It passes over the fields that libtfgo does not use, since text has no way to keep them.
func ParseText(text []byte, message proto.Message) error {
	options := prototext.UnmarshalOptions{DiscardUnknown: true, Resolver: lenientResolver{protoregistry.GlobalTypes}}
	return options.Unmarshal(bytes.TrimPrefix(text, []byte("\xef\xbb\xbf")), message)
}

// lenientResolver reads an Any of an unknown type as an empty message.
type lenientResolver struct{ *protoregistry.Types }

func (r lenientResolver) FindMessageByURL(url string) (protoreflect.MessageType, error) {
	if known, err := r.Types.FindMessageByURL(url); err == nil {
		return known, nil
	}
	return (&emptypb.Empty{}).ProtoReflect().Type(), nil
}
