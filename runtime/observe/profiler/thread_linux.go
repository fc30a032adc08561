package profiler

import "syscall"

func threadID() int32 { return int32(syscall.Gettid()) }
