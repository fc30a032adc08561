package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"libtfgo"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/compute/simd"
)

const asCommand = "TFGO_TEST_AS_COMMAND"

// TestMain lets tests of signals and pipes start the test binary as tfgo.
func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	os.Exit(m.Run())
}

func process(t *testing.T, line string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), status.Must(os.Executable()), strings.Fields(line)...)
	command.Env = append(os.Environ(), asCommand+"=1")
	return command
}

func TestUsageVersionAndCompletion(t *testing.T) {
	const directive = "Completion ended"
	checkAll(t, several, []trial{
		{line: "", out: "Examples:…show…run…bench…profile…compile…worker…version…completion"},
		{line: "rnu", code: 2, err: "Did you mean this?\n run\n"},
		{line: "show", code: 2, err: "show needs the path of a model\nRun 'tfgo show --help'"},
		{line: "show a b", code: 2, err: "takes one argument"},
		{line: "run m --nonsense", code: 2, err: "unknown flag"},
		{line: "run m --format xml", code: 2, err: "it must be npy, npz, json, csv, image or bytes"},
		{line: "help nonsense", code: 2, err: "unknown command"},
		{line: "completion", code: 2, err: "needs a shell"},
		{line: "completion bash", out: "__start_tfgo"},
		{line: "version", out: "tfgo " + libtfgo.Version() + "\n…Instruction set " + simd.Active().String()},
		{line: "--json version", out: fmt.Sprintf(`{"version":%q…"isa":%q`, libtfgo.Version(), simd.Active())},
		{line: "__complete run m --signature=", out: "negate\npython\n:4", err: directive},
		{line: "__complete show m --tags g", out: "gpu,serve\n:4", err: directive},
		{line: "__complete bench m -s negate --shape=", out: "x=\n:6", err: directive},
		{line: "__complete profile demo --fetch=", out: "label\nprobability\n:4", err: directive},
		{line: "__complete run demo --decimal=", out: "point\ncomma\n:4", err: directive},
		{line: "__complete bench demo --precision=", out: "float32\nbfloat16\nint8\n:4", err: directive},
		{line: "__complete run gone --signature=", out: ":4", err: directive},
	})
}

func TestCompletionOffersOnlyPlainWords(t *testing.T) {
	inFolder(t, echo("$(x) float", "a\x1b float", "plain float"))
	if got := tfgo(t, "__complete run m --fetch=", "").out; got != "plain\n:4\n" {
		t.Errorf("got %q", got)
	}
}

func TestEveryCommandHasExamples(t *testing.T) {
	for _, command := range newCommand().Commands() {
		trial{line: command.Name() + " --help", out: "Examples:…tfgo " + command.Name() + "…--json"}.check(t)
	}
}

func TestTheVersionOfTensorFlowIsThatOfTheLibrary(t *testing.T) {
	for _, path := range status.Must(filepath.Glob("../../capi/front/*.c")) {
		if strings.Contains(contentsOf(path), `"`+tensorFlowVersion+`"`) {
			return
		}
	}
	t.Errorf("TF_Version does not give %s", tensorFlowVersion)
}

func TestAFullDiskAndAClosedPipeAreNoSuccess(t *testing.T) {
	inFolder(t)
	full := status.Must(os.OpenFile("/dev/full", os.O_WRONLY, 0))
	defer full.Close()
	reader, closed, err := os.Pipe()
	status.Check(err)
	defer closed.Close()
	reader.Close()
	for _, line := range []string{"--help", "completion zsh", "show demo", "run demo samples --json"} {
		var complaint bytes.Buffer
		code := execute(t.Context(), strings.Fields(line), nil, full, &complaint)
		if code != 1 || !strings.Contains(complaint.String(), "no space left") {
			t.Errorf("tfgo %s on a full disk gave %d, %q", line, code, &complaint)
		}
	}
	var complaint bytes.Buffer
	command := process(t, "run demo samples")
	command.Stdout, command.Stderr = closed, &complaint
	err = command.Run()
	if command.ProcessState.ExitCode() != 141 || complaint.Len() > 0 {
		t.Errorf("a closed pipe gave %v, %q", err, &complaint)
	}
}

func TestASignalEndsARunAndLeavesNoPartOfAFile(t *testing.T) {
	for signal, want := range map[syscall.Signal]string{
		syscall.SIGINT: "signal: interrupt", syscall.SIGTERM: "exit status 143",
	} {
		earlier := files{"r.json": "earlier"}
		inFolder(t, earlier)
		command := process(t, "run demo samples/bag.png gone - -o r.json")
		status.Must(command.StdinPipe()) // It stays open, so the last run waits.
		complaints := bufio.NewReader(status.Must(command.StderrPipe()))
		status.Check(command.Start())
		status.Must(complaints.ReadString('\n'))
		status.Check(command.Process.Signal(signal))
		rest, err := string(status.Must(io.ReadAll(complaints))), command.Wait()
		// A shell starts its background jobs with SIGINT ignored, and then the code must do.
		if got := fmt.Sprint(err); got != want && got != fmt.Sprint("exit status ", 128+int(signal)) ||
			rest != "tfgo: interrupted\n" || written(earlier) != nil {
			t.Errorf("%v gave %v and %q, and left %q", signal, err, rest, written(earlier))
		}
	}
}

// onTerminal returns what a command shows on a terminal.
func onTerminal(t *testing.T, line string) string {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	if err != nil {
		t.Skip(err)
	}
	defer screen.Close()
	status.Check(unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	number := status.Must(unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN))
	terminal := status.Must(os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0))
	go func() {
		defer terminal.Close()
		execute(t.Context(), strings.Fields(line), nil, terminal, terminal)
	}()
	shown, _ := io.ReadAll(screen) // Its end is an error.
	return string(shown)
}

func TestATerminalGetsAProgressBarAndShortOutputs(t *testing.T) {
	inFolder(t, echo("x float *").with("x.json", "["+strings.Repeat("1, ", 30)+"5, 2]"))
	for line, want := range map[string]string{
		"run demo samples -o r.json": "0% |…(0/10",
		"run m x.json":               "x float32 [32] [1.0, …1.0, ...] largest: 5 at 30…--json and --out give all",
		"run m x.json --json":        "5.0, 2.0]",
	} {
		if got := onTerminal(t, line); !says(got, want) {
			t.Errorf("tfgo %s showed %q, want %q", line, got, want)
		}
	}
}
