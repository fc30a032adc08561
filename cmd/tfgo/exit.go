package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"libtfgo/internal/spawn"
	"libtfgo/internal/text"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/run/model"
)

const (
	exitFailure = 1
	exitUsage   = 2
	// exitSignal is added to the number of the signal that ended the command, as shells do.
	exitSignal = 128
)

// usageError is a mistake in the command, as opposed to one in its files.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

type interrupted struct{ signal syscall.Signal }

func (interrupted) Error() string { return "interrupted" }

// errReported is a failure that the user has been told of.
var errReported = errors.New("the command failed")

// execute runs a command line, and returns its exit code.
func execute(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root, out, started := newCommand(), &checkedWriter{Writer: stdout}, false
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }
	root.SetArgs(append([]string{}, args...))
	root.SetIn(stdin)
	root.SetOut(out)
	root.SetErr(stderr)
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	refuseUnknownTopics(root)
	command := root
	err := status.Try(func() {
		var err error
		command, err = root.ExecuteContextC(ctx)
		status.Check(err)
	})
	var stop interrupted
	err = cmp.Or(out.err, err)
	switch {
	case err == nil:
		return 0
	case errors.As(context.Cause(ctx), &stop):
		fmt.Fprintln(stderr, "tfgo:", stop)
		return exitSignal + int(stop.signal)
	case errors.Is(err, syscall.EPIPE) && out.err != nil: // The reader has seen enough, as head has.
		return exitSignal + int(syscall.SIGPIPE)
	case errors.Is(err, errReported):
		return exitFailure
	case !started && out.err == nil || errors.As(err, new(usageError)):
		fmt.Fprintf(stderr, "tfgo: %s\nRun '%s --help' for usage.\n",
			printableLines(strings.TrimSpace(err.Error())), command.CommandPath())
		return exitUsage
	case errors.As(err, new(*model.Refusal)):
		fmt.Fprintln(stderr, "tfgo:", printableLines(err.Error()))
	default:
		fmt.Fprintln(stderr, "tfgo:", text.Printable(err.Error()))
	}
	return exitFailure
}

// refuseUnknownTopics makes a usage error of "help nonsense" and "completion nonsense", which cobra lets succeed.
func refuseUnknownTopics(root *cobra.Command) {
	for _, command := range root.Commands() {
		switch command.Name() {
		case "help":
			command.Args = func(_ *cobra.Command, args []string) error {
				_, _, err := root.Find(args)
				return err
			}
		case "completion":
			command.RunE = func(*cobra.Command, []string) error {
				return usagef("completion needs a shell: bash, zsh, fish or powershell")
			}
		}
	}
}

func printableLines(message string) string {
	lines := strings.Split(strings.ReplaceAll(message, "\n\t", "\n  "), "\n")
	for i, line := range lines {
		lines[i] = text.Printable(line)
	}
	return strings.Join(lines, "\n")
}

// checkedWriter keeps the first error, so that a full disk fails the command whatever was printing.
type checkedWriter struct {
	io.Writer
	err error
}

func (w *checkedWriter) Write(data []byte) (n int, err error) {
	if w.err == nil {
		n, w.err = w.Writer.Write(data)
	}
	return n, w.err
}

// await returns the result of work that cannot be cancelled, or leaves it behind once ctx is done.
func await[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var result, none T
	done := make(chan error, 1)
	spawn.Go(func() { done <- status.Try(func() { result = status.Must(work()) }) })
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}
