package summary

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/proto"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/messages"
	"libtfgo/runtime/base/records"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/resource"
)

func init() {
	op.Register(
		op.Def{Name: "SummaryWriter", New: op.NewHandle},
		op.Def{Name: "CreateSummaryFileWriter", New: op.Fixed(op.ShapesUnknown, runCreate)},
		op.Def{Name: "FlushSummaryWriter", New: op.Fixed(op.ShapesUnknown, runFlush)},
		op.Def{Name: "CloseSummaryWriter", Traits: op.Mutates, New: op.Fixed(op.ShapesUnknown, runClose)},
		op.Def{Name: "WriteGraphSummary", New: op.Fixed(op.ShapesUnknown, runWriteGraph)},
		op.Def{Name: "ImportEvent", New: op.Fixed(op.ShapesUnknown, runImportEvent)},
	)
}

// writer appends events to a file. It queues nothing, so a program that is killed loses none.
type writer struct {
	mutex sync.Mutex
	file  *os.File
	// size is where the last whole record ends.
	size int64
}

func (*writer) Kind() string { return "summary writer" }

func (w *writer) Close() { w.file.Close() }

func now() float64 { return float64(time.Now().UnixMicro()) / 1e6 }

// add writes an event as one record.
func (w *writer) add(event *tfpb.Event) {
	record := records.Append(nil, status.Must(messages.Marshal(event)))
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if _, err := w.file.WriteAt(record, w.size); err != nil {
		// Readers stop at a torn record, and would miss all later ones.
		status.Throw(errors.Join(err, w.file.Truncate(w.size)))
	}
	w.size += int64(len(record))
}

var filesCreated atomic.Int64

func createWriter(access *fileio.Access, logdir, suffix string) *writer {
	folder := status.Must(fileio.Path(logdir))
	if folder == "" || strings.ContainsRune(suffix, filepath.Separator) {
		status.Refusef("logdir must name a folder and filename_suffix must not, got %q and %q", logdir, suffix)
	}
	status.Check(access.MkdirAll(folder))
	host := status.Must(os.Hostname())
	name := fmt.Sprintf("events.out.tfevents.%010d.%s.%d.%d.%s",
		time.Now().Unix(), host, os.Getpid(), filesCreated.Add(1)-1, strings.TrimPrefix(suffix, "."))
	w := &writer{file: status.Must(access.OpenFile(filepath.Join(folder, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL))}
	version := &tfpb.Event{WallTime: now(), What: &tfpb.Event_FileVersion{FileVersion: "brain.Event:2"}}
	if err := status.Try(func() { w.add(version) }); err != nil {
		w.Close()
		status.Throw(err)
	}
	return w
}

// runCreate creates the writer unless it exists. The inputs max_queue and flush_millis limit how long events are
// buffered, and are ignored because every event is written at once.
func runCreate(c *op.Call) {
	logdir, suffix := op.Scalar[string](&c.Shapes, 1), op.Scalar[string](&c.Shapes, 4)
	c.Ranked(2, 0)
	c.Ranked(3, 0)
	status.Must(resource.GetOrCreate(c.Handle(0), func() *writer { return createWriter(c.Env.Files, logdir, suffix) }))
}

func runFlush(c *op.Call) { status.Check(op.Resource[*writer](c, 0).file.Sync()) }

func runClose(c *op.Call) {
	op.Resource[*writer](c, 0) // This throws for any other kind of resource, which must not be destroyed.
	c.Handle(0).Destroy()
}

func runWriteGraph(c *op.Call) {
	graph := []byte(op.Scalar[string](&c.Shapes, 2))
	if err := proto.Unmarshal(graph, new(tfpb.GraphDef)); err != nil {
		status.Throw(status.Errorf(status.DataLoss, "tensor is not a serialized GraphDef: %v", err))
	}
	op.Resource[*writer](c, 0).add(&tfpb.Event{
		WallTime: now(), Step: int64(c.Int(1)), What: &tfpb.Event_GraphDef{GraphDef: graph},
	})
}

func runImportEvent(c *op.Call) {
	var event tfpb.Event
	if err := proto.Unmarshal([]byte(op.Scalar[string](&c.Shapes, 1)), &event); err != nil {
		status.Throw(status.Errorf(status.DataLoss, "event is not a serialized Event: %v", err))
	}
	op.Resource[*writer](c, 0).add(&event)
}
