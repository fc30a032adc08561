package clustertest

import (
	"cmp"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"libtfgo/runtime/base/status"
)

const childVariable = "CLUSTERTEST_CHILD"

// patience is how long a test waits for what should happen at once. It allows for a very busy machine.
const patience = time.Minute

// IsChild reports whether Spawn has started this process. If so, it must not run tests.
func IsChild() bool { return os.Getenv(childVariable) != "" }

// Process is the test binary, running again. So it is under the race detector if the test is.
type Process struct {
	// The ends of the process's standard input and output.
	io.WriteCloser
	io.Reader

	t       testing.TB
	command *exec.Cmd
	logPath string
	end     sync.Once
}

// Spawn starts a process with further variables in its environment. It is killed when the test ends.
func Spawn(t testing.TB, environment []string, args ...string) *Process {
	command := exec.Command(status.Must(os.Executable()), args...)
	p := &Process{
		WriteCloser: status.Must(command.StdinPipe()), Reader: status.Must(command.StdoutPipe()),
		t: t, command: command, logPath: filepath.Join(t.TempDir(), "log"),
	}
	log := status.Must(os.Create(p.logPath))
	defer log.Close()
	command.Stderr = log
	command.Env = append(append(os.Environ(), childVariable+"=1", "GORACE=atexit_sleep_ms=0"), environment...)
	// If the test dies, the system hangs up on a group of its children that is frozen.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	status.Check(command.Start())
	t.Cleanup(p.Kill)
	return p
}

// Log returns what the process has written to its standard error.
func (p *Process) Log() string { return string(status.Must(os.ReadFile(p.logPath))) }

// Signal sends a signal, unless the process has ended. After SIGSTOP it waits until the process stands still.
func (p *Process) Signal(signal syscall.Signal) {
	if p.command.Process.Signal(signal) == nil && signal == syscall.SIGSTOP {
		const stopped = unix.WSTOPPED | unix.WEXITED | unix.WNOWAIT
		for errors.Is(unix.Waitid(unix.P_PID, p.command.Process.Pid, new(unix.Siginfo), stopped, nil), unix.EINTR) {
			continue
		}
	}
}

// Kill ends the process with SIGKILL. The test fails if it has ended by itself without a Wait.
func (p *Process) Kill() {
	if !p.Ended() {
		p.Signal(syscall.SIGKILL)
		if p.Wait() != -1 {
			p.t.Errorf("a process has ended unasked, with %v:\n%s", p.command.ProcessState, p.Log())
		}
	}
}

// Ended reports whether the process has been killed or waited for.
func (p *Process) Ended() bool { return p.command.ProcessState != nil }

// Wait returns the exit code, or -1 after a signal. The test fails if the process has reported a race, or does not end.
func (p *Process) Wait() int {
	p.end.Do(func() {
		defer time.AfterFunc(patience, func() { p.Signal(syscall.SIGQUIT) }).Stop() // Go then prints its stacks.
		err := p.command.Wait()
		if log := p.Log(); strings.Contains(log, "DATA RACE") || strings.Contains(log, "SIGQUIT") {
			p.t.Errorf("a process has ended with %v, and reports:\n%s", cmp.Or[any](err, "success"), log)
		}
	})
	return p.command.ProcessState.ExitCode()
}

// Eventually waits until something holds, or fails the test.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never came true that %s", what)
		}
	}
}
