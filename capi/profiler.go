package capi

import (
	"strconv"
	"strings"
	"time"

	"libtfgo/capi/handle"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/cluster/client"
	"libtfgo/runtime/cluster/server"
	"libtfgo/runtime/cluster/wire"
	"libtfgo/runtime/observe/profiler"
	"libtfgo/runtime/observe/profiler/export"
)

// cProfiler is a TFE_Profiler: a recording, or why it could not start.
type cProfiler struct {
	recording *profiler.Recording
	err       error
}

var profilers = handle.NewTable[cProfiler]("TFE_Profiler")

// profile stops the recording. It throws if there is none.
func (p *cProfiler) profile() *profiler.Profile {
	status.Check(p.err)
	return p.recording.Stop()
}

func TFE_NewProfiler() *cProfiler { return TFE_NewProfilerWithLimit(0) }

func TFE_NewProfilerWithLimit(maxEvents uint64) *cProfiler {
	recording, err := profiler.Start(maxEvents)
	return &cProfiler{recording, err}
}

func TFE_DeleteProfiler(p token) {
	if deleted := profilers.Delete(p, "profiler"); deleted != nil && deleted.err == nil {
		deleted.recording.Stop()
	}
}

func TFE_ProfilerIsOk(p *cProfiler) bool           { return p.err == nil }
func TFE_ProfilerDroppedEvents(p *cProfiler) int64 { return p.profile().Dropped }

func TFE_ProfilerSerializeToString(p *cProfiler, buf *cBuffer) {
	buf.overwrite(status.Must(export.Trace(p.profile())))
}

func TFE_ProfilerSerializeToChromeTrace(p *cProfiler, buf *cBuffer) {
	buf.overwrite(export.Chrome(p.profile()))
}

func TFE_ProfilerSaveToLogdir(p *cProfiler, logdir string) {
	profile := p.profile()
	status.Check(status.Must(export.NewRun(logdir)).SaveProfile(export.Hostname(), profile))
}

func TFE_StartProfilerServer(port int) {
	if port < 1 { // Port 0 would pick one that the caller cannot learn.
		status.Refusef("the port must be from 1 to 65535, not %d", port)
	}
	protectSignalHandlers()
	status.Must(server.StartSecured(strconv.Itoa(port), wire.TLSFromEnvironment()))
}

func TFE_ProfilerClientStartTracing(target, logdir string, workers cString, datasetOps bool, milliseconds int,
	attempts int,
) bool {
	protectSignalHandlers()
	status.Check(client.Trace(client.TraceOptions{
		Address: target, Workers: strings.Clone(workers.view()), Logdir: logdir,
		Duration: time.Duration(milliseconds) * time.Millisecond, Attempts: attempts, IncludeDatasetOps: datasetOps,
	}))
	return true
}

func TFE_ProfilerClientMonitor(target string, milliseconds int, level int32, timestamp bool, result *cBuffer) {
	protectSignalHandlers()
	duration := time.Duration(milliseconds) * time.Millisecond
	result.overwrite([]byte(status.Must(client.Monitor(target, duration, level, timestamp))))
}
