package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"libtfgo/internal/text"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/run/model"
)

func newShowCommand() *cobra.Command {
	var flags selection
	command := &cobra.Command{
		Use:   "show MODEL",
		Short: "Say what a model takes and gives, and whether libtfgo can run it",
		Long: `Show a model's tags, signatures, shapes and parameter count, and any op that libtfgo lacks. ` +
			`The model is not run.

A frozen graph has no signatures. Its inputs are its placeholders, and its outputs the tensors that nothing reads.`,
		Example: `  tfgo show my_model
  tfgo show frozen.pb
  tfgo show my_model --json | jq '.graphs[].missing_ops'`,
		Args: needs(aModel, false),
		RunE: func(command *cobra.Command, args []string) error {
			report, err := await(command.Context(), func() (*modelReport, error) { return describeModel(args[0], flags) })
			if err != nil {
				return err
			}
			return newConsole(command).report(report, report.describe)
		},
	}
	flags.addFlags(command, "")
	command.Flag("signature").Usage = "show only the signature of this `name`"
	command.Flag("tags").Usage = "show only the graph with these `tags`, with commas between"
	return command
}

type modelReport struct {
	Path   string        `json:"path"`
	Format string        `json:"format"`
	Graphs []graphReport `json:"graphs"`
}

type graphReport struct {
	Tags              []string          `json:"tags"`
	TensorFlowVersion string            `json:"tensorflow_version,omitempty"`
	Parameters        int64             `json:"parameters"`
	Variables         model.Weights     `json:"variables"`
	Constants         model.Weights     `json:"constants"`
	MissingOps        []string          `json:"missing_ops"`
	Problems          []string          `json:"problems"`
	Signatures        []signatureReport `json:"signatures"`
}

type signatureReport struct {
	Name       string         `json:"name"`
	Inputs     []tensorReport `json:"inputs"`
	Outputs    []tensorReport `json:"outputs"`
	MissingOps []string       `json:"missing_ops"`
}

type tensorReport struct {
	Name   string `json:"name"`
	Tensor string `json:"tensor"`
	DType  string `json:"dtype"`
	// Shape is null for an unknown rank, and has -1 for an unknown size.
	Shape    []int `json:"shape"`
	Optional bool  `json:"optional,omitempty"`

	shapeText string
}

// orEmpty keeps a list from becoming null in JSON.
func orEmpty[T any](list []T) []T { return append([]T{}, list...) }

func describeModel(path string, flags selection) (_ *modelReport, err error) {
	defer status.Catch(&err)
	m, err := model.Inspect(path)
	if err != nil {
		return nil, err
	}
	defer m.Close()
	report, graphs := &modelReport{Path: m.Path, Format: "GraphDef"}, m.Graphs
	if m.IsSavedModel {
		report.Format = "SavedModel"
	}
	if flags.tags != nil || flags.signature != "" {
		g, err := flags.graph(m)
		if err != nil {
			return nil, err
		}
		graphs = []*model.Graph{g}
	}
	for _, g := range graphs {
		signatures := g.Signatures()
		if flags.signature != "" {
			signature, err := flags.choose(m)
			if err != nil {
				return nil, err
			}
			signatures = []*model.Signature{signature}
		}
		report.Graphs = append(report.Graphs, describeGraph(g, signatures))
	}
	return report, nil
}

func describeGraph(g *model.Graph, signatures []*model.Signature) graphReport {
	r := graphReport{Tags: orEmpty(g.Tags), TensorFlowVersion: g.SavedBy(), Problems: orEmpty(g.Check())}
	r.Variables, r.Constants = g.Weights()
	r.Parameters = cmp.Or(r.Variables.Elements, r.Constants.Elements)
	for _, s := range signatures {
		missing := s.MissingOps()
		r.MissingOps = append(r.MissingOps, missing...)
		r.Signatures = append(r.Signatures, signatureReport{
			s.Name, describeTensors(s.Inputs), describeTensors(s.Outputs), orEmpty(missing),
		})
	}
	r.MissingOps = orEmpty(slices.Compact(slices.Sorted(slices.Values(r.MissingOps))))
	return r
}

func describeTensors(specs []model.Spec) []tensorReport {
	reports := make([]tensorReport, len(specs))
	for i, spec := range specs {
		reports[i] = tensorReport{
			Name: spec.Name, Tensor: spec.Tensor, DType: model.TypeName(spec.DType), Optional: spec.Optional,
			shapeText: strings.TrimPrefix(model.ShapeText(spec.Shape), "of "),
		}
		if spec.Shape.Ranked {
			reports[i].Shape = orEmpty(spec.Shape.Dims)
		}
	}
	return reports
}

func (r *modelReport) describe(p *page) {
	p.row("Model", fmt.Sprintf("%s (%s)", r.Path, r.Format))
	for i, g := range r.Graphs {
		if i > 0 {
			p.row()
		}
		if r.Format == "SavedModel" {
			p.row("Tags", cmp.Or(strings.Join(g.Tags, ", "), "none"))
		}
		g.describe(p)
	}
}

func (g graphReport) describe(p *page) {
	if g.TensorFlowVersion != "" {
		p.row("Saved by", "TensorFlow "+g.TensorFlowVersion)
	}
	p.row("Parameters", g.parametersText())
	p.row("Missing ops", cmp.Or(strings.Join(g.MissingOps, ", "), "none"))
	for _, problem := range g.Problems {
		p.row("Problem", problem)
	}
	for _, s := range g.Signatures {
		p.row()
		title := "Signature " + s.Name
		if s.Name == "" {
			title = "No signature: these are the graph's placeholders, and the tensors that nothing reads"
		}
		if len(s.MissingOps) > 0 {
			title += " (cannot run without " + strings.Join(s.MissingOps, ", ") + ")"
		}
		p.row(title)
		for _, t := range s.Inputs {
			p.row("  input", t.Name, t.DType, t.shapeText, t.Tensor, map[bool]string{true: "optional"}[t.Optional])
		}
		for _, t := range s.Outputs {
			p.row("  output", t.Name, t.DType, t.shapeText, t.Tensor)
		}
	}
}

func (g graphReport) parametersText() string {
	count := func(w model.Weights, noun string) string {
		return grouped("%d in %s (%s)", w.Elements, text.Count(w.Tensors, noun), byteSize(w.Bytes))
	}
	switch {
	case g.Parameters == 0:
		return "0"
	case g.Variables.Elements == 0:
		return count(g.Constants, "constant")
	case g.Constants.Elements == 0:
		return count(g.Variables, "variable")
	}
	return count(g.Variables, "variable") + ", and " + count(g.Constants, "constant")
}
