package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"
)

// loadLibrary loads a library of ops. ops_linked.go replaces it where the command has the C functions.
var loadLibrary = func(string) error {
	return errors.New("this tfgo was built without the C functions that ops call; build it with make")
}

func addLoadOpsFlag(root *cobra.Command) {
	root.PersistentFlags().StringArray("load-ops", nil, "load custom ops from this shared `library`; may be repeated")
}

// loadOps loads the libraries that a command has been given.
func loadOps(command *cobra.Command) error {
	paths, _ := command.Root().PersistentFlags().GetStringArray("load-ops") // The root declares it.
	if len(paths) == 0 && command.Flags().Changed("load-ops") {
		return usagef("--load-ops needs the path of a shared library")
	}
	for _, path := range paths {
		if !strings.Contains(path, "/") {
			path = "./" + path // The loader would look for a bare name among the system's libraries.
		}
		if err := loadLibrary(path); err != nil {
			return errors.New("--load-ops: " + strings.TrimPrefix(err.Error(), "TF_LoadLibrary: "))
		}
	}
	return nil
}
