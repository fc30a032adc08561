package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"libtfgo/cmd/tfgo/internal/array"
	"libtfgo/cmd/tfgo/internal/picture"
	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/layer"
	"libtfgo/runtime/run/model"
)

// option is a word that a flag accepts, and what it stands for.
type option[T any] struct {
	word  string
	value T
}

// choiceFlag adds a flag that takes, and completes, one of a few words. Usage has %s for their list.
func choiceFlag[T any](command *cobra.Command, target *T, name, usage string, options ...option[T]) {
	var words []string
	for _, o := range options {
		words = append(words, o.word)
	}
	list := strings.Join(words[:len(words)-1], ", ") + " or " + words[len(words)-1]
	command.Flags().Func(name, fmt.Sprintf(usage, list), func(word string) error {
		at := slices.Index(words, strings.ToLower(word))
		if at < 0 {
			return errors.New("it must be " + list)
		}
		*target = options[at].value
		return nil
	})
	completions := cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
	status.Check(command.RegisterFlagCompletionFunc(name, completions))
}

// countFlag adds a flag that takes a whole number from least to most. If it is not given, the target keeps its value.
func countFlag(command *cobra.Command, target *int, name string, least, most int, usage string) {
	if *target > 0 {
		usage += fmt.Sprintf(" (default %d)", *target)
	}
	command.Flags().Func(name, usage, func(digits string) (err error) {
		*target, err = strconv.Atoi(digits)
		if err != nil || *target < least || *target > most {
			return fmt.Errorf("it must be a whole number from %d to %d", least, most)
		}
		return nil
	})
	status.Check(command.RegisterFlagCompletionFunc(name, cobra.NoFileCompletions))
}

// speedFlags adds --threads and --precision.
func speedFlags(command *cobra.Command, threads *int, precision **layer.Precision) {
	countFlag(command, threads, "threads", 0, maxThreads,
		"the most threads that one op uses, a `number` (default: all)")
	var precisions []option[*layer.Precision]
	for i, name := range layer.PrecisionNames {
		precisions = append(precisions, option[*layer.Precision]{name, new(layer.Precision(i))})
	}
	choiceFlag(command, precision, "precision",
		"the narrowest `type` in which layers multiply: %s (default: TFGO_PRECISION, or float32)", precisions...)
}

// pathFlag adds a flag that takes a path, with or without file:// in front.
func pathFlag(command *cobra.Command, target *string, name, shorthand, usage string) {
	command.Flags().FuncP(name, shorthand, usage, func(given string) (err error) {
		*target, err = fileio.Path(given)
		return err
	})
}

func parsePixelRange(pair string) (picture.Range, error) {
	first, second, _ := strings.Cut(pair, ",")
	black, errBlack := strconv.ParseFloat(strings.TrimSpace(first), 32)
	white, errWhite := strconv.ParseFloat(strings.TrimSpace(second), 32)
	if span := math.Abs(white - black); errBlack != nil || errWhite != nil || !(span > 0) || math.IsInf(span, 0) {
		return picture.Range{}, errors.New("it must be two different numbers, for black and for white, such as 0,1 or -1,1")
	}
	return picture.Range{Black: black, White: white}, nil
}

// parseShape reads NAME=1,128 for one of the specs. The name may be left out if there is one spec.
func parseShape(given string, specs []model.Spec) (model.Spec, tensor.Shape, error) {
	spec, err := array.Only(specs)
	sizes, found := given, err == nil
	if name, rest, isNamed := strings.Cut(given, "="); isNamed {
		sizes = rest
		spec, found = model.Find(specs, name)
	}
	if !found {
		return spec, nil, usagef("--shape must be NAME=SIZE,SIZE,... for one of the inputs %q, not %q",
			model.Names(specs), given)
	}
	shape := tensor.Shape{}
	for _, digits := range strings.FieldsFunc(sizes, func(r rune) bool { return strings.ContainsRune(",x []()", r) }) {
		size, err := strconv.Atoi(digits)
		shape = append(shape, size)
		if err != nil || size < 0 {
			return spec, nil, usagef("--shape %s: %q is not a size", given, digits)
		}
	}
	if !spec.Shape.Admits(shape) {
		return spec, nil, usagef("--shape %s: the input %v cannot have that shape", given, spec)
	}
	return spec, shape, nil
}
