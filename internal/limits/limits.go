// Package limits holds every size and depth beyond which the library refuses work, or keeps no more.
//
// docs/limits.md has a row for each constant, which a test compares with it. Numbers that only tune speed stay beside
// their code, and so do those that a file format fixes.
package limits

// Tensors and ops.
const (
	// Rank is the most dimensions that a tensor may have, as in TensorFlow.
	Rank = 254
	// ListLength is the most tensors that one input or output of an op may stand for.
	ListLength = 1 << 20
	// VariantNesting is how deep lists, optionals, maps and other variants may hold each other.
	VariantNesting = 256
	// VariantRepeats is how many tensors the message of a variant may repeat because its parts are shared.
	VariantRepeats = 1 << 20
	// SharedTextBytes is the most text that several strings have in one allocation, which any of them keeps alive.
	SharedTextBytes = 4096
	// Devices is the most CPU devices of a session, a context or an XLA service.
	Devices = 4096
	// FieldWidth bounds the width and the precision of AsString.
	FieldWidth = 1 << 20
	// GramWidth bounds the width and the padding of an n-gram.
	GramWidth = 1 << 20
	// PatternStateBytes bounds the states that one thread remembers of a regular expression's automaton.
	PatternStateBytes = 2 << 20
	// SpectrogramWindow is the most samples in a window of AudioSpectrogram.
	SpectrogramWindow = 1 << 30
	// MfccCosines bounds the table of the cosine transform, which usually has 13 by 40.
	MfccCosines = 1 << 24
)

// Messages and files.
const (
	// MessageBytes is the most that a protocol buffer holds, in a file or on the wire.
	MessageBytes = 1<<31 - 1
	// MessageNesting is how deep messages may hold messages.
	MessageNesting = 10_000
	// CheckpointSlices is the most stored slices that one restored tensor may be put together from.
	CheckpointSlices = 1 << 15
	// ImagePixels is the most pixels in one image, or in all the frames of an animation.
	ImagePixels = 1 << 29
	// GIFFrames bounds the memory for palettes, of which each frame may have its own.
	GIFFrames = 1 << 17
	// JPEGScans bounds the time for a progressive file, since each scan visits the whole image. Encoders write ten or so.
	JPEGScans = 256
)

// Graphs and executors.
const (
	// ImpliedTensors is how many inputs and outputs the nodes of a GraphDef or a function may have, beyond a few for each
	// node, edge and listed dtype.
	ImpliedTensors = 1 << 17
	// CallDepth is how deep functions may call functions.
	CallDepth = 2000
	// LoopNesting is how deep the loops of Enter and Exit nodes may lie within each other.
	LoopNesting = 256
	// PassedAttrBytes bounds the values of its own attributes that a function gives to the functions that it calls.
	PassedAttrBytes = 1 << 20
	// InlineDepth and InlineNodes keep functions that call each other twice from multiplying without end.
	InlineDepth = 64
	InlineNodes = 500_000
	// CachedPrograms is how many prepared requests or functions a cache keeps.
	CachedPrograms = 4096
	// CachedSplits is how many functions a context keeps split over the tasks of a cluster.
	CachedSplits = 1024
	// QueuedOps and QueuedBytes bound an executor's queue. The bytes are those of inputs that are computed already.
	QueuedOps   = 4096
	QueuedBytes = 1 << 30
)

// Input pipelines.
const (
	// PipelineStages is the most datasets that one dataset is made of. One that is used twice counts twice.
	PipelineStages = 1 << 17
	// ParallelCalls is the most threads that work for one stage of a pipeline.
	ParallelCalls = 64
	// PrefetchBytes bounds the elements that one stage holds ready, whatever the size of its buffer.
	PrefetchBytes = 1 << 30
)

// XLA.
const (
	// XLAReplicas is the most replicas that a program may be compiled for.
	XLAReplicas = 4096
	// XLANesting bounds the depth of tuples, and of calls.
	XLANesting = 256
	// XLATupleParts bounds a tuple made through the API. Tuples share their elements, so a few calls could otherwise make
	// one that takes for ever to walk.
	XLATupleParts = 1 << 20
	// XLAElements keeps sums of sizes in bytes, and of offsets, far from overflow.
	XLAElements = 1 << 44
	// XLAOperations bounds a module once its calls are inlined.
	XLAOperations = 1 << 22
	// XLAListLength bounds each list in a StableHLO attribute or type, other than the elements of a constant.
	XLAListLength = 1 << 16
	// XLACachedShapes is how many executables one op keeps, each for other shapes of its inputs.
	XLACachedShapes = 64
	// XLACachedOps is for how many ops a context keeps executables. Those of a graph's plans go with the plans.
	XLACachedOps = 256
)

// The model server of the command.
const (
	// RequestBytes is the most that one request holds, unless a flag says otherwise.
	RequestBytes = 64 << 20
	// LargestRequests is how many requests of that size the server holds at once. Smaller ones share those bytes.
	LargestRequests = 4
	// OpenRequests is how many requests may be running or waiting.
	OpenRequests = 4096
	// WarmupRecords is the most requests in a model's warm-up file, as in TensorFlow Serving.
	WarmupRecords = 1000
)

// Metrics and profiling.
const (
	// MetricCells is the most combinations of label values that one metric keeps.
	MetricCells = 1 << 20
	// SamplerBuckets bounds the size of a sampler's cell.
	SamplerBuckets = 1 << 16
	// Scrapes is how many requests the Prometheus server answers at once.
	Scrapes = 16
	// ProfilerEvents is the most events that a recording keeps.
	ProfilerEvents = 1_000_000
	// RecordedOps is the most ops that run metadata holds between two exports.
	RecordedOps = 1_000_000
)
