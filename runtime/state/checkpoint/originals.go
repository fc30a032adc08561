package checkpoint

import (
	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/records"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// Originals keeps the files of a bundle open, so that a tensor that was restored from it can be freed and read again.
// That works even after the bundle is deleted or saved anew. It is safe for concurrent use.
type Originals struct {
	reader
	// names has a tensor with each content.
	names map[content]string
}

type content struct {
	size     int64
	checksum uint32
}

// OpenOriginals opens the bundle at prefix. The result must be closed.
func OpenOriginals(access *fileio.Access, prefix string) (*Originals, error) {
	index, err := readIndex(access, prefix)
	if err != nil {
		return nil, err
	}
	o := &Originals{
		reader{index: index, access: access, prefix: prefix, files: map[int32]*fileio.File{}}, map[content]string{},
	}
	for name, entry := range index.entries {
		if o.keepOpen(entry.ShardId) {
			o.names[content{entry.Size, entry.Crc32C}] = name
		}
	}
	return o, nil
}

// keepOpen reports whether a data file is open. The tensors of any other stay in memory.
func (o *Originals) keepOpen(shard int32) bool {
	if o.files[shard] == nil && len(o.files) < maxOpenShards {
		if file, err := openData(o.access, dataPath(o.prefix, shard, o.shards)); err == nil {
			o.files[shard] = file
		}
	}
	return o.files[shard] != nil
}

// Find returns a function that reads the bits of a plain tensor again, or nil if the bundle does not hold them. That
// function throws DATA_LOSS if the file has been written over.
func (o *Originals) Find(team parallel.Team, t *tensor.Tensor) func(into *tensor.Tensor) {
	name, found := o.names[content{int64(len(t.Bytes())), records.Checksum(t.Bytes())}]
	entry, holds := o.entries[name], false
	if !found || !status.Tolerate(func() { holds = o.holds(team, entry, t.Bytes()) }) || !holds {
		return nil
	}
	file := o.files[entry.ShardId]
	return func(into *tensor.Tensor) {
		var sum checksum
		err := status.Try(func() { sum = readChunks(parallel.Team{}, file, into.Bytes(), entry.Offset) })
		if err != nil || sum.masked() != entry.Crc32C {
			status.Throw(status.Errorf(status.DataLoss,
				"memory holds tensor %q only in a narrow type, and %s has changed since it was loaded; load the model again",
				name, file.Name()))
		}
	}
}

// Close closes the files.
func (o *Originals) Close() {
	for _, file := range o.files {
		file.Close()
	}
}
