package npy

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"libtfgo/cmd/tfgo/internal/array"
	"libtfgo/internal/text"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/model"
)

// ReadArchive returns the arrays of a .npz file that are named after inputs. A lone array of another name is for the
// only input.
func ReadArchive(data []byte, specs []model.Spec, note text.Notes) (model.Values, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, fmt.Errorf("it is damaged or cut off: %w", err)
	}
	members := map[string]*zip.File{}
	for _, file := range archive.File {
		if name, isArray := strings.CutSuffix(file.Name, ".npy"); isArray {
			members[name] = file
		} else if file.Name == "xl/workbook.xml" || file.Name == "content.xml" {
			return nil, errors.New("it is a spreadsheet's workbook; save the sheet as CSV")
		}
	}
	if len(members) == 0 {
		return nil, errors.New("it is a zip archive without .npy files; unpack it, and give the files in it")
	}
	chosen, err := array.Match(slices.Sorted(maps.Keys(members)), specs, note)
	if err != nil {
		return nil, err
	}
	values := model.Values{}
	for name, spec := range chosen {
		values[spec.Name], err = readMember(members[name], spec)
		if err != nil {
			values.Release()
			return nil, fmt.Errorf("the array %q: %w", name, err)
		}
	}
	return values, nil
}

func readMember(file *zip.File, spec model.Spec) (*tensor.Tensor, error) {
	r, err := file.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	t, err := Read(r, int64(file.UncompressedSize64), spec)
	if err != nil {
		return nil, err
	}
	if _, err := io.Copy(io.Discard, r); err != nil { // The checksum is compared at the end.
		t.Release()
		return nil, err
	}
	return t, nil
}

// WriteArchive stores tensors as a .npz file, under names that are safe as those of files.
func WriteArchive(w io.Writer, names []string, tensors []*tensor.Tensor) error {
	archive := zip.NewWriter(w)
	for i, name := range names {
		member, err := archive.CreateHeader(&zip.FileHeader{Name: name + ".npy"})
		if err == nil {
			err = Write(member, tensors[i])
		}
		if err != nil {
			return err
		}
	}
	return archive.Close()
}
