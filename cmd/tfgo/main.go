// Command tfgo is libtfgo's command line.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"libtfgo/internal/spawn"
	_ "libtfgo/runtime/kernels/all"
)

func main() {
	signal.Ignore(syscall.SIGPIPE) // A write then fails, and the command can tidy up.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, os.Interrupt)
	ctx, cancel := context.WithCancelCause(context.Background())
	spawn.Go(func() {
		received := <-signals
		signal.Stop(signals) // A second signal ends the process at once.
		cancel(interrupted{received.(syscall.Signal)})
	})
	code := execute(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	if code == exitSignal+int(syscall.SIGINT) { // A shell leaves its loop only if the signal itself ends the command.
		_ = syscall.Kill(os.Getpid(), syscall.SIGINT) // If it fails, the exit code says the same.
		time.Sleep(100 * time.Millisecond)
	}
	os.Exit(code)
}
