package batch

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/wrapperspb"

	"libtfgo/proto/servingpb"
	"libtfgo/runtime/base/status"
)

// TensorFlow Serving's defaults.
const usualSize, usualWaitingBatches = 1000, 10

// Options say how batches are made. Sizes count rows, which are the first dimension of each input.
type Options struct {
	// Size is that of a full batch.
	Size int
	// Timeout is how long a batch that is not full waits for more requests.
	Timeout time.Duration
	// WaitingRows is the most rows in all batches that have not started.
	WaitingRows int
	// Threads is how many batches run at once.
	Threads int
	// AllowedSizes, if there are any, rise to Size. A batch is padded to the next of them.
	AllowedSizes []int
}

// NewOptions checks the parameters, and fills in those that are absent.
func NewOptions(p *servingpb.BatchingParameters) (_ *Options, err error) {
	defer status.Catch(&err)
	largest := number("max_batch_size", p.GetMaxBatchSize(), 1, usualSize)
	o := &Options{
		Size:        largest,
		Timeout:     time.Duration(number("batch_timeout_micros", p.GetBatchTimeoutMicros(), 0, 0)) * time.Microsecond,
		WaitingRows: largest * number("max_enqueued_batches", p.GetMaxEnqueuedBatches(), 1, usualWaitingBatches),
		Threads:     number("num_batch_threads", p.GetNumBatchThreads(), 1, runtime.NumCPU()),
	}
	if p.GetEnableLargeBatchSplitting().GetValue() {
		o.Size = min(largest, number("max_execution_batch_size", p.GetMaxExecutionBatchSize(), 1, largest))
	}
	for _, size := range p.GetAllowedBatchSizes() {
		o.AllowedSizes = append(o.AllowedSizes, int(size))
	}
	if sizes := o.AllowedSizes; sizes != nil && (sizes[0] < 1 || !slices.IsSorted(sizes) || slices.Max(sizes) != o.Size) {
		return nil, fmt.Errorf("allowed_batch_sizes are %v, and must rise from 1 or more to that of a full batch, %d",
			sizes, o.Size)
	}
	return o, nil
}

// number returns the value of a parameter, and throws if that is out of range.
func number(name string, given *wrapperspb.Int64Value, least int64, otherwise int) int {
	if given == nil {
		return otherwise
	}
	if given.Value < least || given.Value > math.MaxInt32 {
		status.Refusef("%s is %d, and must be from %d to %d", name, given.Value, least, math.MaxInt32)
	}
	return int(given.Value)
}

// padded returns the size at which a batch of so many rows runs.
func (o *Options) padded(rows int) int {
	if at, _ := slices.BinarySearch(o.AllowedSizes, rows); at < len(o.AllowedSizes) {
		return o.AllowedSizes[at]
	}
	return rows
}
