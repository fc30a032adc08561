// Package observe is the home of all that watches the runtime at work. It has no code of its own.
//
//   - profiler records when each op and run of the whole process begins and ends, while someone asks for that.
//     Its package export writes the result for TensorBoard, Perfetto and the C API.
//   - stats collects the RunMetadata of one session run or one context: its own ops, and the graphs of its functions.
//   - telemetry keeps counts that are always on, as metrics of package monitoring.
package observe
