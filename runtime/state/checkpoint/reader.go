package checkpoint

import (
	"fmt"
	"slices"
	"sync"

	"libtfgo/internal/limits"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
)

const (
	// chunkSize is how much is read or written at a time: little enough to be in cache for its checksum.
	chunkSize = 512 << 10
	// maxOpenShards keeps a checkpoint of many files from using up the process's descriptors.
	maxOpenShards = 64
	// maxAttempts bounds how often a restore starts again because the bundle was saved while it was read.
	maxAttempts = 8
)

// openData is a variable so that tests can change a bundle while it is read.
var openData = (*fileio.Access).Open

// Request names a tensor to restore or, with a Slice, a part of one.
type Request struct {
	Name  string
	DType tensor.DType
	Slice *Slice
}

// reader reads one bundle. Its methods throw.
type reader struct {
	*index
	access *fileio.Access
	prefix string
	mutex  sync.Mutex
	files  map[int32]*fileio.File
}

// Restore returns a tensor for each request, read from the bundle at prefix. Equal tensors may share their memory.
// If the bundle is saved again meanwhile, all the tensors are from one saving.
func Restore(team parallel.Team, access *fileio.Access, prefix string, requests []Request) ([]*tensor.Tensor, error) {
	index, err := readIndex(access, prefix)
	if err != nil {
		return nil, err
	}
	for attempt := 1; ; attempt++ {
		results, err := index.restoreAll(team, access, prefix, requests)
		if err == nil || attempt == maxAttempts {
			return results, err
		}
		latest, _ := readIndex(access, prefix)
		if latest == nil || latest.sum == index.sum {
			return nil, err
		}
		index = latest
	}
}

func (x *index) restoreAll(
	team parallel.Team, access *fileio.Access, prefix string, requests []Request,
) ([]*tensor.Tensor, error) {
	r := &reader{index: x, access: access, prefix: prefix, files: map[int32]*fileio.File{}}
	results := make([]*tensor.Tensor, len(requests))
	err := status.Try(func() { r.fill(team, requests, results) })
	for _, file := range r.files {
		file.Close()
	}
	if err != nil {
		tensor.ReleaseAll(results)
		return nil, err
	}
	return results, nil
}

// fill restores each request to its place in results. A tensor that equals an earlier one shares that one's memory.
func (r *reader) fill(team parallel.Team, requests []Request, results []*tensor.Tensor) {
	// Each small tensor is one thread's task, and all threads share a large one.
	isLarge := func(i int) bool {
		entry := r.entries[requests[i].Name]
		return entry.GetSize() > 4*chunkSize || len(entry.GetSlices()) > 0
	}
	each := func(restore func(parallel.Team, int)) {
		team.Tasks(len(requests), func(_, i int) {
			if !isLarge(i) {
				restore(team.Serial(), i)
			}
		})
		for i := range requests {
			if isLarge(i) {
				restore(team, i)
			}
		}
	}
	twins := r.likelyTwins(requests)
	each(func(team parallel.Team, i int) {
		if twins[i] == i {
			results[i] = r.restore(team, requests[i])
		}
	})
	each(func(team parallel.Team, i int) {
		switch {
		case twins[i] == i:
		case r.holds(team, r.entries[requests[i].Name], results[twins[i]].Bytes()):
			results[i] = results[twins[i]].Retain()
		default:
			results[i] = r.restore(team, requests[i])
		}
	})
}

func (r *reader) damagedEntry(name, format string, args ...any) error {
	return status.Errorf(status.DataLoss, "%s is damaged: tensor %q %s",
		indexPath(r.prefix), name, fmt.Sprintf(format, args...))
}

func (r *reader) restore(team parallel.Team, request Request) *tensor.Tensor {
	name, entry := request.Name, r.entries[request.Name]
	if entry == nil {
		status.Throw(status.Errorf(status.NotFound, "there is no tensor %q in %s", name, indexPath(r.prefix)))
	}
	shape, err := tensor.ShapeFromProto(entry.Shape)
	switch dtype := tensor.DType(entry.Dtype); {
	case err != nil:
		status.Throw(r.damagedEntry(name, "has a bad shape: %v", err))
	case dtype != request.DType:
		status.Refusef("tensor %q in %s is %v, and %v was asked for", name, indexPath(r.prefix), dtype, request.DType)
	case request.Slice == nil:
		request.Slice = whole(shape)
	case !request.Slice.Full.Equal(shape):
		status.Refusef("tensor %q in %s has the shape %v, and a slice of %v was asked for",
			name, indexPath(r.prefix), shape, request.Slice.Full)
	}
	return r.assemble(team, request, r.piecesOf(request, entry))
}

// piece is a slice of a tensor that is stored under an entry of its own.
type piece struct {
	*Slice
	entry *tfpb.BundleEntryProto
}

// piecesOf returns the pieces that cover what is requested, each element once.
func (r *reader) piecesOf(request Request, entry *tfpb.BundleEntryProto) (pieces []piece) {
	name, wanted := request.Name, request.Slice
	if len(entry.Slices) == 0 {
		return []piece{{whole(wanted.Full), entry}}
	}
	missing := wanted.Shape().Count()
	for _, message := range entry.Slices {
		stored := sliceFromProto(wanted.Full, message)
		switch {
		case !stored.valid():
			status.Throw(r.damagedEntry(name, "has a slice that is not within its shape %v", wanted.Full))
		case !stored.overlaps(wanted):
			continue
		case len(pieces) == limits.CheckpointSlices:
			status.Throw(status.Unimplementedf("tensor %q in %s is stored as more than %d slices",
				name, indexPath(r.prefix), limits.CheckpointSlices))
		case slices.ContainsFunc(pieces, func(p piece) bool { return p.overlaps(stored) }):
			status.Throw(r.damagedEntry(name, "has slices that overlap"))
		}
		own := r.entries[stored.key(name)]
		shape, err := tensor.ShapeFromProto(own.GetShape())
		if own == nil || own.Dtype != entry.Dtype || err != nil || !shape.Equal(stored.Shape()) {
			status.Throw(r.damagedEntry(name, "lists a slice of shape %v that is not stored", stored.Shape()))
		}
		pieces, missing = append(pieces, piece{stored, own}), missing-stored.intersect(wanted).Shape().Count()
	}
	if missing > 0 {
		status.Refusef("the slices of tensor %q in %s leave out %d of the elements that were asked for",
			name, indexPath(r.prefix), missing)
	}
	return pieces
}

func (r *reader) assemble(team parallel.Team, request Request, pieces []piece) *tensor.Tensor {
	wanted := request.Slice
	if len(pieces) == 1 && pieces[0].Shape().Equal(wanted.Shape()) {
		return r.load(team, request.Name, pieces[0])
	}
	for _, p := range pieces { // A short file must not be able to ask for much memory.
		_, done := r.locate(request.Name, p)
		_ = done()
	}
	held := []*tensor.Tensor{status.Must(tensor.New(request.DType, wanted.Shape()))}
	defer func() { tensor.ReleaseAll(held) }()
	result := held[0]
	for _, p := range pieces {
		loaded, common := r.load(team, request.Name, p), p.intersect(wanted)
		held = append(held, loaded)
		prim.Copy(team, common.Shape(), wanted.pick(result, common), p.pick(loaded, common))
		if request.DType != tensor.Variant { // A piece keeps its objects alive until the result is sealed.
			tensor.ReleaseAll(held[1:])
			held = held[:1]
		}
	}
	result.Seal()
	return result.Retain()
}

// open returns a data file, and what to call when done with it.
func (r *reader) open(shard int32) (file *fileio.File, done func() error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if file = r.files[shard]; file == nil {
		file = status.Must(openData(r.access, dataPath(r.prefix, shard, r.shards)))
		if len(r.files) == maxOpenShards {
			return file, file.Close
		}
		r.files[shard] = file
	}
	return file, func() error { return nil }
}

// locate is open for the file of a piece, after checking that the piece fits its entry and the entry its file.
func (r *reader) locate(name string, p piece) (file *fileio.File, done func() error) {
	entry, dtype, count := p.entry, tensor.DType(p.entry.Dtype), int64(p.Shape().Count())
	if !dtype.Valid() {
		status.Throw(r.damagedEntry(name, "has the dtype %v", dtype))
	}
	size, stride := entry.Size, int64(dtype.Size())
	if entry.Offset < 0 || size < count || stride > 0 && (size%stride != 0 || size/stride != count) {
		status.Throw(r.damagedEntry(name, "is %v%v, and has %d bytes at offset %d", dtype, p.Shape(), size, entry.Offset))
	}
	file, done = r.open(entry.ShardId)
	if size > 0 && size > file.Size-entry.Offset {
		_ = done()
		status.Throw(status.Errorf(status.OutOfRange, "%s is cut off: it has %d bytes, and tensor %q needs %d from offset %d",
			file.Name(), file.Size, name, size, entry.Offset))
	}
	return file, done
}

func (r *reader) load(team parallel.Team, name string, p piece) *tensor.Tensor {
	entry, dtype, shape := p.entry, tensor.DType(p.entry.Dtype), p.Shape()
	file, done := r.locate(name, p)
	defer done() //nolint:errcheck // Closing what was only read loses nothing.
	var t *tensor.Tensor
	defer func() { t.Release() }()
	d := decoder{file: file.Name(), name: name}
	switch {
	case dtype.Is(tensor.Plain):
		t = status.Must(tensor.New(dtype, shape))
		d.sum = readChunks(team, file, t.Bytes(), entry.Offset)
	case dtype == tensor.Resource:
		status.Refusef("tensor %q in %s is a resource handle, which cannot be restored", name, indexPath(r.prefix))
	default:
		d.data = buffer.Make[byte](int(entry.Size))
		status.Check(file.Fill(d.data, entry.Offset))
		if dtype == tensor.String {
			t = d.strings(shape)
		} else {
			t = d.variants(shape)
		}
	}
	d.require(d.sum.masked() == entry.Crc32C)
	return t.Retain()
}

func readChunks(team parallel.Team, file *fileio.File, data []byte, offset int64) (sum checksum) {
	chunks := slices.Collect(slices.Chunk(data, chunkSize))
	sums := make([]checksum, len(chunks))
	team.Tasks(len(chunks), func(_, i int) {
		status.Check(file.Fill(chunks[i], offset+int64(i)*chunkSize))
		sums[i].add(chunks[i])
	})
	for i, chunk := range chunks {
		sum.join(sums[i], len(chunk))
	}
	return sum
}
