package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"libtfgo/internal/text"
)

// console is where a command prints: results on standard output, and all else on standard error.
type console struct {
	out, err io.Writer
	json     bool

	mu    sync.Mutex
	bar   *progressbar.ProgressBar
	noted map[string]bool
}

func newConsole(command *cobra.Command) *console {
	json, _ := command.Flags().GetBool("json") // The root declares it.
	return &console{out: command.OutOrStdout(), err: command.ErrOrStderr(), json: json, noted: map[string]bool{}}
}

func isTerminal(stream any) bool {
	if checked, ok := stream.(*checkedWriter); ok {
		stream = checked.Writer
	}
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// report prints value as JSON if that was asked for, and otherwise what describe writes.
func (c *console) report(value any, describe func(*page)) error {
	if c.json {
		line, err := text.JSON(value)
		if err != nil {
			return err
		}
		return c.print(append(line, '\n'))
	}
	var out strings.Builder
	p := &page{tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)}
	describe(p)
	if err := p.columns.Flush(); err != nil {
		return err
	}
	return c.print([]byte(out.String()))
}

// announce tells a program that has asked for JSON where a server listens.
func announce(command *cobra.Command, task, address string) error {
	if c := newConsole(command); c.json {
		return c.report(map[string]string{"task": task, "address": address}, nil)
	}
	return nil
}

func (c *console) print(data []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if isTerminal(c.out) {
		c.hideBar()
	}
	_, err := c.out.Write(data)
	return err
}

// warn prints one line on standard error.
func (c *console) warn(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hideBar()
	fmt.Fprintln(c.err, "tfgo:", text.Printable(fmt.Sprintf(format, args...)))
}

// note warns of what was assumed about a file. Each note is printed once, for the first file that it applies to.
func (c *console) note(path, note string) {
	if !c.noted[note] {
		c.noted[note] = true
		c.warn("note: %s: %s", path, note)
	}
}

// showProgress draws a bar if there are several things to do, and someone to see it.
func (c *console) showProgress(done, total int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.bar == nil && total > 1 && isTerminal(c.err) {
		c.bar = progressbar.NewOptions(total,
			progressbar.OptionSetWriter(c.err), progressbar.OptionSetWidth(20), progressbar.OptionClearOnFinish(),
			progressbar.OptionShowCount(), progressbar.OptionShowIts(), progressbar.OptionSetItsString("run"),
			progressbar.OptionThrottle(100*time.Millisecond))
	}
	if c.bar != nil {
		if c.bar.GetMax() != total {
			c.bar.ChangeMax(total)
		}
		_ = c.bar.Set(done) // A bar that cannot be drawn loses nothing.
	}
}

func (c *console) hideBar() {
	if c.bar != nil {
		_ = c.bar.Clear() // A bar that cannot be cleared loses nothing.
	}
}

func (c *console) endProgress() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hideBar()
	c.bar = nil
}

// page is text in columns. Control characters in a cell are escaped, as they may come from a model.
type page struct{ columns *tabwriter.Writer }

func (p *page) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = text.Printable(cell)
	}
	fmt.Fprintln(p.columns, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
}

// grouped formats numbers with commas between their thousands.
func grouped(format string, args ...any) string {
	return message.NewPrinter(language.English).Sprintf(format, args...)
}

func byteSize(bytes int64) string {
	switch {
	case bytes < 1<<10:
		return text.Count(int(bytes), "byte")
	case bytes < 1<<20:
		return grouped("%.1f KiB", float64(bytes)/(1<<10))
	}
	return grouped("%.1f MiB", float64(bytes)/(1<<20))
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
