// More ways to use a TFE_Profiler. docs/profiling.md is the guide.
//
// Like TFE_ProfilerSerializeToString, each function that takes a profiler stops its recording, may be called again, and
// gives TF_UNAVAILABLE if the profiler is not OK.
#ifndef TFGO_PROFILER_H_
#define TFGO_PROFILER_H_

#include <stdint.h>

#include "tensorflow/c/api/profiler.h"

#ifdef __cplusplus
extern "C" {
#endif

// TFE_NewProfiler, for a recording that keeps its first `max_events` events. The most, and the meaning of 0, is a
// million.
TF_CAPI_EXPORT extern TFE_Profiler* TFE_NewProfilerWithLimit(uint64_t max_events);

// Returns how many events came after the recording was full.
TF_CAPI_EXPORT extern int64_t TFE_ProfilerDroppedEvents(TFE_Profiler* profiler, TF_Status* status);

// Overwrites `buf` with the recording as JSON in Chrome's trace format, which Perfetto opens.
TF_CAPI_EXPORT extern void TFE_ProfilerSerializeToChromeTrace(TFE_Profiler* profiler, TF_Buffer* buf,
                                                              TF_Status* status);

// Writes the recording as a new run of a TensorBoard log directory, and creates that if need be.
TF_CAPI_EXPORT extern void TFE_ProfilerSaveToLogdir(TFE_Profiler* profiler, const char* logdir, TF_Status* status);

#ifdef __cplusplus
}
#endif

#endif
