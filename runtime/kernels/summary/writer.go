package summary

import (
	"encoding/binary"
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
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/checkpoint"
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

// add writes a record: a length and a message, each followed by its checksum.
func (w *writer) add(event *tfpb.Event) error {
	message, err := messages.Marshal(event)
	if err != nil {
		return err
	}
	record := binary.LittleEndian.AppendUint64(make([]byte, 0, 16+len(message)), uint64(len(message)))
	record = binary.LittleEndian.AppendUint32(record, checkpoint.Checksum(record))
	record = binary.LittleEndian.AppendUint32(append(record, message...), checkpoint.Checksum(message))
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if _, err := w.file.WriteAt(record, w.size); err != nil {
		return errors.Join(err, w.file.Truncate(w.size)) // Readers stop at a torn record, and would miss all later ones.
	}
	w.size += int64(len(record))
	return nil
}

var filesCreated atomic.Int64

func createWriter(access *fileio.Access, logdir, suffix string) (*writer, error) {
	folder, err := fileio.Path(logdir)
	if err != nil {
		return nil, err
	}
	if folder == "" || strings.ContainsRune(suffix, filepath.Separator) {
		return nil, status.Invalidf("logdir must name a folder and filename_suffix must not, got %q and %q", logdir, suffix)
	}
	if err := access.MkdirAll(folder); err != nil {
		return nil, err
	}
	host, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	name := fmt.Sprintf("events.out.tfevents.%010d.%s.%d.%d.%s", time.Now().Unix(), host, os.Getpid(), filesCreated.Add(1)-1, strings.TrimPrefix(suffix, "."))
	file, err := access.OpenFile(filepath.Join(folder, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return nil, err
	}
	w := &writer{file: file}
	if err := w.add(&tfpb.Event{WallTime: now(), What: &tfpb.Event_FileVersion{FileVersion: "brain.Event:2"}}); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// runCreate keeps a writer that exists. Max_queue and flush_millis bound a delay, and there is none.
func runCreate(c *op.Call) {
	logdir, suffix := op.Scalar[string](&c.Shapes, 1), op.Scalar[string](&c.Shapes, 4)
	c.Ranked(2, 0)
	c.Ranked(3, 0)
	_, err := resource.GetOrCreate(c.Handle(0), func() *writer { return status.Must(createWriter(c.Env.Files, logdir, suffix)) })
	status.Check(err)
}

func runFlush(c *op.Call) { status.Check(op.Resource[*writer](c, 0).file.Sync()) }

func runClose(c *op.Call) {
	op.Resource[*writer](c, 0) // Any other kind of resource must survive.
	c.Handle(0).Destroy()
}

func runWriteGraph(c *op.Call) {
	graph := []byte(op.Scalar[string](&c.Shapes, 2))
	if err := proto.Unmarshal(graph, new(tfpb.GraphDef)); err != nil {
		status.Throw(status.Errorf(status.DataLoss, "tensor is not a serialized GraphDef: %v", err))
	}
	status.Check(op.Resource[*writer](c, 0).add(&tfpb.Event{WallTime: now(), Step: int64(c.Int(1)), What: &tfpb.Event_GraphDef{GraphDef: graph}}))
}

func runImportEvent(c *op.Call) {
	var event tfpb.Event
	if err := proto.Unmarshal([]byte(op.Scalar[string](&c.Shapes, 1)), &event); err != nil {
		status.Throw(status.Errorf(status.DataLoss, "event is not a serialized Event: %v", err))
	}
	status.Check(op.Resource[*writer](c, 0).add(&event))
}
