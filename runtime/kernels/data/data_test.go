package data

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/records"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
	. "libtfgo/runtime/op/optest"
)

func scalarsOf(dtype tensor.DType) Attrs {
	return Attrs{"output_types": []tensor.DType{dtype}, "output_shapes": []tensor.Partial{tensor.Ranked(nil)}}
}

var numbers, texts = scalarsOf(tensor.Int64), scalarsOf(tensor.String)

func long(value int64) *tensor.Tensor { return tensor.Scalar(value) }

func iterate(s *Script, spec Attrs, dataset *tensor.Tensor) *tensor.Tensor {
	iterator := s.Do("AnonymousIteratorV3", spec)
	s.Do("MakeIterator", nil, dataset, iterator)
	return iterator
}

func fileWith(t *testing.T, contents []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	status.Check(os.WriteFile(path, contents, 0o600))
	return path
}

func TestADamagedRecordNamesItsFileAndOffset(t *testing.T) {
	first := records.Append(nil, []byte("first"))
	whole := records.Append(bytes.Clone(first), []byte("second"))
	for at := len(first); at < len(whole); at++ {
		flipped := bytes.Clone(whole)
		flipped[at] ^= 0x10
		for _, contents := range [][]byte{flipped, whole[:max(at, len(first)+1)]} {
			s, path := NewScript(t), fileWith(t, contents)
			iterator := iterate(s, texts, s.Do("TFRecordDataset", nil, tensor.Scalar(path), tensor.Scalar(""), long(0)))
			s.Gives(tensor.Scalar("first"), "IteratorGetNext", texts, iterator)
			says := fmt.Sprintf("%s: the record at offset %d", path, len(first))
			s.Fails(status.DataLoss, says, "IteratorGetNext", texts, iterator)
			s.Fails(status.OutOfRange, "End of sequence", "IteratorGetNext", texts, iterator)
		}
	}
}

// TensorFlow repeats the error without end, so that ignore_errors hangs.
func TestAMissingFileIsReportedOnce(t *testing.T) {
	s, names := NewScript(t), tensor.Vector("absent", fileWith(t, []byte("line")))
	iterator := iterate(s, texts, s.Do("TextLineDataset", nil, names, tensor.Scalar(""), long(0)))
	s.Fails(status.NotFound, "absent", "IteratorGetNext", texts, iterator)
	s.Gives(tensor.Scalar("line"), "IteratorGetNext", texts, iterator)
}

func TestCSVFilesAsSpreadsheetsSaveThem(t *testing.T) {
	open := func(s *Script, contents string) *tensor.Tensor {
		none, yes := tensor.Vector[int64](), tensor.Scalar(true)
		return iterate(s, numbers, s.Do("CSVDatasetV2", numbers, tensor.Scalar(fileWith(t, []byte(contents))),
			tensor.Scalar(""), long(100), tensor.Scalar(false), tensor.Scalar(","), yes, tensor.Scalar(""), none,
			List{none}, none))
	}
	for _, contents := range []string{"1\n2\n", "1\r\n2", "\ufeff1\r2\r", "\"1\"\n\"2\""} {
		s := NewScript(t)
		iterator := open(s, contents)
		s.Gives(long(1), "IteratorGetNext", numbers, iterator)
		s.Gives(long(2), "IteratorGetNext", numbers, iterator)
		s.Fails(status.OutOfRange, "End of sequence", "IteratorGetNext", numbers, iterator)
	}
	s := NewScript(t)
	s.Fails(status.InvalidArgument, "is in UTF-16", "IteratorGetNext", numbers, open(s, "\xff\xfe1\x00"))
	s.Fails(status.InvalidArgument, `line 1: "1,2" has 2 fields`, "IteratorGetNext", numbers, open(s, "1,2"))
}

// slowly is a library whose functions return their arguments after a millisecond, and never for the element stuckAt.
type slowly struct {
	stuckAt int64
	calls   atomic.Int32
}

func (s *slowly) Call(env *op.Env, _ op.FuncRef, args []*tensor.Tensor) ([]*tensor.Tensor, error) {
	s.calls.Add(1)
	time.Sleep(time.Millisecond)
	for tensor.Data[int64](args[0])[0] == s.stuckAt {
		if err := env.Team.Cancel.Err(); err != nil {
			tensor.ReleaseAll(args)
			return nil, err
		}
		time.Sleep(time.Millisecond)
	}
	return args, nil
}

func prefetching(s *Script, functions *slowly, size int64) *tensor.Tensor {
	s.Env.Functions = functions
	mapping := scalarsOf(tensor.Int64)
	mapping["f"] = &tfpb.NameAttrList{Name: "f"}
	counted := s.Do("RangeDataset", numbers, long(0), long(1000), long(1))
	return iterate(s, numbers, s.Do("PrefetchDataset", numbers, s.Do("MapDataset", mapping, counted, List{}), long(size)))
}

// A bubble fails its test if a goroutine is left when the script has been closed.
func TestPrefetchingIsBoundedAndLeavesNoGoroutine(t *testing.T) {
	for stuckAt, wantCalls := range map[int64]int32{-1: 1 + 5, 3: 4} {
		synctest.Test(t, func(t *testing.T) {
			s, functions := NewScript(t), &slowly{stuckAt: stuckAt}
			s.Gives(long(0), "IteratorGetNext", numbers, prefetching(s, functions, 5))
			time.Sleep(time.Second)
			Shows(t, functions.calls.Load(), wantCalls)
		})
	}
}

func TestARunThatWaitsForAnElementCanBeCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, stop := NewScript(t), new(cancel.Manager)
		iterator := prefetching(s, &slowly{stuckAt: 1}, 2)
		s.Gives(long(0), "IteratorGetNext", numbers, iterator)
		s.Env.Team.Cancel = stop
		time.AfterFunc(time.Second, func() { stop.Cancel(cancel.ErrCancelled) })
		s.Fails(status.Cancelled, "", "IteratorGetNext", numbers, iterator)
		s.Env.Team.Cancel = nil
		s.Fails(status.Cancelled, "initialize it again", "IteratorGetNext", numbers, iterator)
	})
}

func TestDeletedResourcesAreGone(t *testing.T) {
	s := NewScript(t)
	for deleter, made := range map[string]List{
		"DeleteIterator":      s.All("AnonymousIteratorV2", numbers),
		"DeleteSeedGenerator": s.All("AnonymousSeedGenerator", nil, long(1), long(2), tensor.Scalar(true)),
	} {
		s.Do(deleter, nil, made[0], made[1])
		_, err := Try(t, s.Env, "IteratorGetNext", numbers, made[0])
		Shows(t, status.CodeOf(err), status.NotFound, deleter)
	}
}

func TestAnIteratorCanBeStartedAgain(t *testing.T) {
	s := NewScript(t)
	iterator := s.Do("AnonymousIteratorV3", numbers)
	s.Fails(status.FailedPrecondition, "not been initialized", "IteratorGetNext", numbers, iterator)
	for start := range int64(3) {
		s.Do("MakeIterator", nil, s.Do("RangeDataset", numbers, long(start), long(9), long(1)), iterator)
		s.Gives(long(start), "IteratorGetNext", numbers, iterator)
	}
}
