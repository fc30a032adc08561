package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"libtfgo/internal/text"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/run/model"
)

// selection is the flags that choose a graph and a signature of a model.
type selection struct {
	// tags is nil unless they were given.
	tags      []string
	signature string
}

func (s *selection) addFlags(command *cobra.Command, otherwise string) {
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVarP(&s.signature, "signature", "s", "",
		"the `name` of the signature (default: "+otherwise+"serving_default)")
	aboutTags := "the `tags` of the graph, with commas between (default: " + otherwise + "serve)"
	flags.Func("tags", aboutTags, func(list string) error {
		s.tags = append([]string{}, strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })...)
		return nil
	})
	complete(command, "tags", cobra.ShellCompDirectiveNoFileComp, (*model.Stored).TagSets)
	complete(command, "signature", cobra.ShellCompDirectiveNoFileComp, func(m *model.Stored) []string {
		return status.Must(m.Graph(s.tags)).SignatureNames()
	})
}

func (s *selection) graph(m *model.Stored) (*model.Graph, error) {
	g, err := m.Graph(s.tags)
	if err != nil {
		return nil, usagef("%v; choose with --tags", err)
	}
	return g, nil
}

func (s *selection) choose(m *model.Stored) (*model.Signature, error) {
	g, err := s.graph(m)
	if err != nil {
		return nil, err
	}
	signature, err := g.Signature(s.signature)
	if err != nil {
		return nil, usagef("%v; choose with --signature", err)
	}
	return signature, nil
}

// completeOutputs makes a flag complete the names of the signature's outputs.
func (s *selection) completeOutputs(command *cobra.Command, flag string) {
	complete(command, flag, cobra.ShellCompDirectiveNoFileComp, func(m *model.Stored) []string {
		return model.Names(status.Must(s.choose(m)).Outputs)
	})
}

// completeInputs makes a flag complete NAME= for the signature's inputs.
func (s *selection) completeInputs(command *cobra.Command, flag string) {
	const directive = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	complete(command, flag, directive, func(m *model.Stored) (words []string) {
		for _, input := range status.Must(s.choose(m)).Inputs {
			words = append(words, input.Name+"=")
		}
		return words
	})
}

// complete makes a flag offer words from the model that the command names. If words throws, it offers none.
func complete(
	command *cobra.Command, flag string, directive cobra.ShellCompDirective, words func(*model.Stored) []string,
) {
	offer := func(_ *cobra.Command, args []string, typed string) (offers []string, _ cobra.ShellCompDirective) {
		if len(args) > 0 {
			_ = status.Try(func() { // There is no place for an error in the middle of a line.
				m := status.Must(model.Inspect(args[0]))
				defer m.Close()
				offers = words(m)
			})
		}
		// Shells expand what they are offered, so a name from a model must be a plain word.
		isUnfit := func(word string) bool { return !strings.HasPrefix(word, typed) || text.Shell(word) != word }
		return slices.DeleteFunc(offers, isUnfit), directive
	}
	status.Check(command.RegisterFlagCompletionFunc(flag, offer))
}
