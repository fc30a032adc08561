package main

import (
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
)

// cost is what one step of a workload takes.
type cost struct {
	Step string
	// Seconds is the CPU time of all threads, the collector's included, and UserSeconds the part outside the kernel.
	Seconds, UserSeconds float64
	// Bytes is the peak of resident memory, above what the process had before the workload.
	Bytes float64
}

type meter struct {
	// folder is for the workload's files.
	folder string
	idle   float64
	costs  []cost
}

func measure(w workload, size int) []cost {
	m := &meter{folder: status.Must(os.MkdirTemp("", "growth")), idle: peakBytes()}
	defer os.RemoveAll(m.folder)
	w.run(m, size)
	return m.costs
}

// step measures work, which starts without the garbage of earlier steps.
func (m *meter) step(name string, work func()) {
	buffer.Trim()
	debug.FreeOSMemory()
	const resetPeak = "5"
	// Where that fails, the peak is that of all steps so far.
	_ = os.WriteFile("/proc/self/clear_refs", []byte(resetPeak), 0)
	allBefore, userBefore := cpuSeconds()
	work()
	all, user := cpuSeconds()
	m.costs = append(m.costs, cost{name, all - allBefore, user - userBefore, max(peakBytes()-m.idle, 1)})
}

func cpuSeconds() (all, user float64) {
	var usage syscall.Rusage
	status.Check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds(), time.Duration(usage.Utime.Nano()).Seconds()
}

func peakBytes() float64 {
	var kibibytes float64
	_, rest, _ := strings.Cut(string(status.Must(os.ReadFile("/proc/self/status"))), "VmHWM:")
	status.Must(fmt.Sscan(rest, &kibibytes))
	return kibibytes * 1024
}
