package capi

import (
	"unsafe"

	"libtfgo/capi/handle"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/xla/reshard"
	"libtfgo/runtime/xla/service"
)

// cService is a TF_LocalService.
type cService struct {
	*service.Service
	cache *reshard.Cache
}

var (
	serviceOptions = handle.NewTable[service.Options]("TF_LocalServiceOptions")
	services       = handle.NewOwningTable("TF_LocalService", func(s *cService) {
		deleteUnregistered(s.UnregisterAll())
		s.Trim()
	})
)

// device returns the device with the ordinal, or throws.
func (s *cService) device(ordinal int) *service.Device { return status.Must(s.Device(ordinal)) }

func TF_NewLocalServiceOptions() *service.Options { return new(service.DefaultOptions()) }
func TF_DeleteLocalServiceOptions(options token)  { serviceOptions.Delete(options, "options") }

func TF_LocalServiceOptionsSetPlatform(o *service.Options, platform string)   { o.Platform = platform }
func TF_LocalServiceOptionsSetDeviceCount(o *service.Options, count int)      { o.Devices = count }
func TF_LocalServiceOptionsSetNumberOfReplicas(o *service.Options, count int) { o.Replicas = count }
func TF_LocalServiceOptionsSetIntraOpParallelismThreads(o *service.Options, count int) {
	o.Threads = count
}
func TF_LocalServiceOptionsSetMemoryLimit(o *service.Options, bytes int) { o.MemoryLimit = bytes }

func TF_NewLocalService(given token) *cService {
	options := TF_NewLocalServiceOptions()
	if given != 0 {
		options, _ = serviceOptions.Get(given, "options")
	}
	protectSignalHandlers()
	made := status.Must(service.New(*options))
	return &cService{made, reshard.NewCache(made)}
}

func TF_DeleteLocalService(given token) { services.Delete(given, "service") }

func TF_LocalServiceReplicaNumberToDeviceOrdinal(s *cService, replica int) int {
	return status.Must(s.ReplicaNumberToDeviceOrdinal(replica))
}

// TF_LocalServiceGetMemoryStats sees the struct as words, of which the first is its size.
func TF_LocalServiceGetMemoryStats(s *cService, ordinal int, words array[uint]) {
	const wordSize = uint(unsafe.Sizeof(uint(0)))
	stats, size := s.device(ordinal).Stats(), *required[uint](uintptr(words), "stats")
	if size < wordSize {
		status.Refusef("stats->struct_size is %d, and must be set to sizeof(TF_XlaMemoryStats)", size)
	}
	fields := []uint{size, uint(stats.Live), uint(stats.PeakLive), uint(stats.Reserved), uint(stats.Program)}
	copy(words.slice(min(int(size/wordSize), len(fields)), "stats"), fields)
}

func TF_LocalServiceRegisterReplicatedBuffers(s *cService, given []token, tag cString) service.GlobalHandle {
	buffers, end := useBuffers(given, "buffers")
	defer end()
	text := ""
	if tag != 0 {
		text = tag.copy("tag")
	}
	return status.Must(s.Register(buffers, text))
}

func TF_LocalServiceGlobalDataToShapedBuffer(s *cService, data service.GlobalHandle, replica int) token {
	return token(status.Must(s.Resolve(data, replica)).Token)
}

func TF_LocalServiceUnregister(s *cService, data service.GlobalHandle) {
	deleteUnregistered(status.Must(s.Unregister(data)))
}

func deleteUnregistered(buffers []*service.Buffer) {
	for _, b := range buffers {
		shapedBuffers.TryDelete(token(b.Token))
	}
}
