package main

import (
	"github.com/spf13/cobra"

	"libtfgo"
)

func newCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "tfgo",
		Short: "Inspect, run and measure TensorFlow models",
		Long: `Inspect, run and measure TensorFlow models, with libtfgo: TensorFlow's runtime, written in Go.

A MODEL is the folder of a SavedModel, or the file of a frozen GraphDef.
Exit codes: 0 for success, 1 for a failure, 2 for a mistake in the command, 128 + N if signal N ended it.`,
		Example: `  tfgo show my_model
  tfgo run my_model photos/*.jpg
  tfgo bench my_model --batch 8
  source <(tfgo completion bash)`,
		Version:      libtfgo.Version(),
		SilenceUsage: true, SilenceErrors: true,
	}
	cobra.EnableCommandSorting = false
	root.PersistentFlags().Bool("json", false, "print results as JSON")
	root.AddCommand(newShowCommand(), newRunCommand(), newBenchCommand(), newProfileCommand(),
		newServeCommand(), newCompileCommand(), newWorkerCommand(), newVersionCommand())
	addLoadOpsFlag(root)
	return root
}

// needs is the rule for the arguments of a command that takes one thing and, if more is set, any others.
func needs(thing string, more bool) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		switch {
		case len(args) == 0:
			return usagef("%s needs %s", command.Name(), thing)
		case len(args) > 1 && !more:
			return usagef("%s takes one argument, %s, and got %d", command.Name(), thing, len(args))
		}
		return nil
	}
}

const aModel = "the path of a model"
