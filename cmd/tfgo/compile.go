package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"libtfgo/cmd/tfgo/internal/input"
	"libtfgo/cmd/tfgo/internal/output"
	"libtfgo/internal/limits"
	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/run/model"
	"libtfgo/runtime/xla/service"
)

const howToGetModule = `To get a module, in Python:
  tf.function(f, jit_compile=True).experimental_get_compiler_ir(*examples)(stage="hlo_serialized")
  jax.export.export(jax.jit(f))(*examples).mlir_module_serialized`

func newCompileCommand() *cobra.Command {
	out, replicas, shapes := "", 1, []string(nil)
	command := &cobra.Command{
		Use:   "compile MODULE",
		Short: "Compile an XLA module ahead of time",
		Long: `Compile a serialized HloModuleProto, or StableHLO, into the bytes that ` +
			`TF_LocalServiceLoadAotResult loads.
They run on any CPU. Arguments and results are row-major.

` + howToGetModule,
		Example: `  tfgo compile step.pb
  tfgo compile step.pb --replicas 2 -o step.aot
  tfgo compile energy.mlirbc --shape 0=64,3`,
		Args: needs("the path of an HLO module", false),
		RunE: func(command *cobra.Command, args []string) error {
			path, err := fileio.Path(args[0])
			if err != nil {
				return err
			}
			return compileModule(command, path, out, replicas, shapes)
		},
	}
	pathFlag(command, &out, "out", "o",
		"the `file` to write (default: the module's name with .aot, in the current folder)")
	countFlag(command, &replicas, "replicas", 1, limits.XLAReplicas, "the `number` of copies that run together")
	command.Flags().StringArrayVar(&shapes, "shape", nil,
		"the shape of an argument whose sizes StableHLO leaves open, as `NUMBER=SIZE,SIZE,...`")
	return command
}

type compileReport struct {
	File       string   `json:"file"`
	Bytes      int      `json:"bytes"`
	Replicas   int      `json:"replicas"`
	Parameters []string `json:"parameters"`
	Result     string   `json:"result"`
}

func compileModule(command *cobra.Command, path, out string, replicas int, shapes []string) error {
	if out == "-" || out == "" && path == input.Stdin {
		return usagef("--out must name the file to write")
	} else if out == "" {
		out = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) + ".aot"
	}
	guard, r := output.NewGuard(command.InOrStdin(), path), compileReport{File: out, Replicas: replicas}
	stored, err := await(command.Context(), func() ([]byte, error) {
		module, err := readModule(path, command.InOrStdin())
		if err != nil {
			return nil, err
		}
		stored, err := r.compile(module, shapes)
		if err != nil {
			return nil, whyNotCompiled(path, err)
		}
		return stored, nil
	})
	if err != nil {
		return err
	}
	if err := guard.WriteBytes(out, stored); err != nil {
		return err
	}
	return newConsole(command).report(r, r.describe)
}

func readModule(path string, stdin io.Reader) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, whyNotCompiled(path, errors.New("it is a folder"))
	}
	module, err := input.Contents(path, stdin)
	switch start := bytes.TrimLeft(module, "\ufeff \t\r\n"); {
	case err != nil:
		return nil, err
	case bytes.HasPrefix(start, []byte("HloModule")):
		return nil, &model.Refusal{Path: path, What: "HLO as text, not a serialized HloModuleProto", Advice: howToGetModule}
	}
	return module, nil
}

// whyNotCompiled says what path is, if it is something other than a module.
func whyNotCompiled(path string, cause error) error {
	if what := model.Identify(path); what != "" {
		return &model.Refusal{
			Path: path, What: what + ", not an XLA module", Advice: howToGetModule + "\nModels need no compiling for tfgo run.",
		}
	}
	return fmt.Errorf("%s: %w", path, cause)
}

// compile returns the stored program, after loading it as a user would, which gives its shapes.
func (r *compileReport) compile(module []byte, shapes []string) ([]byte, error) {
	arguments, err := argumentShapes(module, shapes)
	if err != nil {
		return nil, err
	}
	options := service.DefaultOptions()
	options.Devices, options.Replicas = r.Replicas, r.Replicas
	s, err := service.New(options)
	if err != nil {
		return nil, err
	}
	stored, err := s.CompileAot(module, arguments, service.BuildOptions{Replicas: r.Replicas})
	if err != nil {
		return nil, err
	}
	executable, err := s.Load(stored, service.DefaultBuildOptions())
	if err != nil {
		return nil, err
	}
	defer executable.Release()
	r.Bytes, r.Parameters, r.Result = len(stored), []string{}, executable.Result().String()
	for _, shape := range executable.Parameters() {
		r.Parameters = append(r.Parameters, shape.String())
	}
	return stored, nil
}

func (r compileReport) describe(p *page) {
	p.row("Wrote", fmt.Sprintf("%s (%s)", r.File, byteSize(int64(r.Bytes))))
	p.row("Replicas", strconv.Itoa(r.Replicas))
	for i, shape := range r.Parameters {
		p.row("Parameter "+strconv.Itoa(i), shape)
	}
	p.row("Result", r.Result)
}
