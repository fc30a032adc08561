package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"libtfgo/internal/text"
	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/model"
	"libtfgo/runtime/state/checkpoint"
)

type checkpointReport struct {
	// Path is the prefix of the checkpoint's files.
	Path    string         `json:"path"`
	Format  string         `json:"format"`
	Tensors []storedTensor `json:"tensors"`
}

type storedTensor struct {
	Name  string       `json:"name"`
	DType string       `json:"dtype"`
	Shape tensor.Shape `json:"shape"`
}

// isCheckpoint reports whether a path that has been refused as a model stands for a checkpoint.
func isCheckpoint(path string, refused error) bool {
	if _, ok := errors.AsType[*model.Refusal](refused); !ok {
		return false
	}
	prefix, err := checkpoint.Find(fileio.Anywhere, path)
	// A folder with nothing but variables in it is a broken SavedModel, and the refusal says so.
	return err == nil && prefix != filepath.Join(path, "variables", "variables")
}

func showCheckpoint(command *cobra.Command, path string) error {
	catalog, err := await(command.Context(), func() (*checkpoint.Catalog, error) {
		return checkpoint.Open(fileio.Anywhere, path)
	})
	if err != nil {
		return err
	}
	report := checkpointReport{Path: catalog.Prefix, Format: "Checkpoint", Tensors: []storedTensor{}}
	for _, entry := range catalog.Entries {
		report.Tensors = append(report.Tensors, storedTensor{entry.Name, model.TypeName(entry.DType), orEmpty(entry.Shape)})
	}
	return newConsole(command).report(report, report.describe)
}

func (r checkpointReport) describe(p *page) {
	p.row(fmt.Sprintf("Checkpoint %s has %s, and no graph to run", r.Path, text.Count(len(r.Tensors), "tensor")))
	for _, t := range r.Tensors {
		p.row("  "+t.Name, t.DType, model.ShapeText(tensor.Ranked(t.Shape)))
	}
}
