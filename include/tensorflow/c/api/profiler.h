// The profiler, which records every op and session run of the process. tfgo/profiler.h has more ways to save a
// recording.
//
// A function that gives its result in a TF_Buffer overwrites the buffer, and leaves it alone on failure.
#ifndef TENSORFLOW_C_API_PROFILER_H_
#define TENSORFLOW_C_API_PROFILER_H_

#include <stdbool.h>

#include "tensorflow/c/tf_buffer.h"
#include "tensorflow/c/tf_status.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TFE_Profiler TFE_Profiler;

// Starts to record. One recording runs at a time: a profiler that is made during another is not OK, and records
// nothing.
TF_CAPI_EXPORT extern TFE_Profiler* TFE_NewProfiler(void);
TF_CAPI_EXPORT extern bool TFE_ProfilerIsOk(TFE_Profiler* profiler);
TF_CAPI_EXPORT extern void TFE_DeleteProfiler(TFE_Profiler* profiler);

// Stops the recording and gives it as a serialized Trace, the same each time. TF_UNAVAILABLE if the profiler is not OK.
TF_CAPI_EXPORT extern void TFE_ProfilerSerializeToString(TFE_Profiler* profiler, TF_Buffer* buf, TF_Status* status);

// Serves tensorflow.ProfilerService on 127.0.0.1 until the process ends. If it cannot, a line goes to stderr.
TF_CAPI_EXPORT extern void TFE_StartProfilerServer(int port);

// Has the server at `service_addr` (host:port), and those in the comma-separated `worker_list`, which may be NULL,
// record for `duration_ms`. Each writes its file under `logdir`, for TensorBoard. If a server is down or no op ran, it
// tries `num_tracing_attempts` times in all, and then gives TF_UNAVAILABLE. Returns true on success.
TF_CAPI_EXPORT extern bool TFE_ProfilerClientStartTracing(const char* service_addr, const char* logdir,
                          const char* worker_list, bool include_dataset_ops, int duration_ms, int num_tracing_attempts,
                          TF_Status* status);

// Has the server watch for `duration_ms`, and gives its report as text. libtfgo's lists the ten op types that took
// most time, and from `monitoring_level` 2 on all of them.
TF_CAPI_EXPORT extern void TFE_ProfilerClientMonitor(const char* service_addr, int duration_ms, int monitoring_level,
                          bool display_timestamp, TF_Buffer* result, TF_Status* status);

#ifdef __cplusplus
}
#endif

#endif
