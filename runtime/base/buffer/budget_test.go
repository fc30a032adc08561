package buffer

import (
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"

	"libtfgo/internal/race"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/system"
)

func setLimit(t *testing.T, value string) error {
	t.Cleanup(func() { status.Check(ReadLimit()) })
	t.Setenv(limitVariable, value)
	return ReadLimit()
}

// fill takes blocks of a size until it is refused, and frees them.
func fill(size int) (total int, err error) {
	for {
		block, err := Alloc(size)
		if err != nil {
			return total, err
		}
		defer block.Free()
		total += size
	}
}

func TestTheLimitCapsMemoryAndFreedBlocksOfAnySizeMakeRoom(t *testing.T) {
	const most = 32 << 20
	status.Check(setLimit(t, "32M"))
	for _, size := range []int{1 << 20, 512, 3 << 20, maxSmall, most, 4096, 64 << 10} {
		total, err := fill(size)
		if status.CodeOf(err) != status.ResourceExhausted ||
			!strings.Contains(err.Error(), "33554432 that TFGO_MEMORY_LIMIT") {
			t.Errorf("blocks of %d bytes ended with %v", size, err)
		}
		if total > most || total < most*3/4 {
			t.Errorf("blocks of %d bytes filled %d of %d", size, total, most)
		}
	}
	Trim()
	if charged.Load() != 0 || carved.Load() != 0 {
		t.Errorf("%d bytes are held and %d carved, with none in use", charged.Load(), carved.Load())
	}
}

func TestTrimmingLeavesBlocksInUseAlone(t *testing.T) {
	var threads sync.WaitGroup
	var done atomic.Bool
	threads.Go(func() {
		for !done.Load() {
			Trim()
			runtime.Gosched()
		}
	})
	churn(t, 9)
	done.Store(true)
	threads.Wait()
}

func TestWorkingMemoryMustFitBesideTheTensors(t *testing.T) {
	status.Check(setLimit(t, "8MiB"))
	block := status.Must(Alloc(6 << 20))
	if err := Check(1<<20, 4); status.CodeOf(err) != status.ResourceExhausted {
		t.Errorf("4 MiB beside 6 gave %v", err)
	}
	block.Free()
	if Check(1<<20, 4) != nil {
		t.Error("4 MiB alone were refused")
	}
}

func TestABadLimitIsNamed(t *testing.T) {
	err := setLimit(t, "lots")
	if status.CodeOf(err) != status.InvalidArgument || !strings.Contains(err.Error(), `TFGO_MEMORY_LIMIT is "lots"`) {
		t.Error(err)
	}
}

func TestUlimitLeavesRoomForTheGoHeap(t *testing.T) {
	race.Skip(t)
	const room = 512 << 20
	for name, c := range map[string]struct {
		resource int
		used     int64
	}{
		"ulimit -v": {unix.RLIMIT_AS, system.ProcessUsage().Addresses},
		"ulimit -d": {unix.RLIMIT_DATA, system.ProcessUsage().Data},
	} {
		var old unix.Rlimit
		status.Check(unix.Getrlimit(c.resource, &old))
		status.Check(unix.Setrlimit(c.resource, &unix.Rlimit{Cur: min(uint64(c.used+room), old.Max), Max: old.Max}))
		total, err := fill(1 << 20)
		heapErr, smallErr := Check(room, 1), Check(16<<20, 1)
		status.Check(unix.Setrlimit(c.resource, &old))
		for _, err := range []error{err, heapErr} {
			if status.CodeOf(err) != status.ResourceExhausted || !strings.Contains(err.Error(), name) {
				t.Errorf("%s gave %v", name, err)
			}
		}
		if total < room/4 || total > room-32<<20 || smallErr != nil {
			t.Errorf("%s: %d of %d bytes were filled, and then a small request gave %v", name, total, room, smallErr)
		}
	}
}
