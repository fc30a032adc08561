//go:build !linux

package profiler

import "libtfgo/internal/shard"

// threadID stands in for a thread's number where Go cannot ask for it.
func threadID() int32 { return int32(shard.Index()) + 1 }
