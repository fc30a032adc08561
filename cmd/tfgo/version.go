package main

import (
	"runtime"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"libtfgo"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/simd"
)

// tensorFlowVersion is what TF_Version gives.
const tensorFlowVersion = "2.19.1"

type versionReport struct {
	Version           string   `json:"version"`
	TensorFlowVersion string   `json:"tensorflow_version"`
	ISA               string   `json:"isa"`
	SupportedISAs     []string `json:"supported_isas"`
	Threads           int      `json:"threads"`
	Go                string   `json:"go"`
	Platform          string   `json:"platform"`
}

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version, and the instruction set in use",
		Example: `  tfgo version
  TFGO_ISA=avx2 tfgo version --json`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := simd.CheckSetting(); err != nil {
				return err
			}
			r := versionReport{
				Version: libtfgo.Version(), TensorFlowVersion: tensorFlowVersion, ISA: simd.Active().String(),
				Threads: parallel.CPUs(), Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH,
			}
			for _, level := range simd.Supported() {
				r.SupportedISAs = append(r.SupportedISAs, level.String())
			}
			return newConsole(command).report(r, r.describe)
		},
	}
}

func (r versionReport) describe(p *page) {
	p.row("tfgo " + r.Version)
	p.row("Stands in for", "TensorFlow "+r.TensorFlowVersion)
	p.row("Instruction set", r.ISA+" (this CPU has "+strings.Join(r.SupportedISAs, ", ")+")")
	p.row("Threads", strconv.Itoa(r.Threads))
	p.row("Built with", r.Go+" for "+r.Platform)
}
