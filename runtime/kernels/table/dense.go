package table

import (
	"math/bits"
	"slices"

	"libtfgo/internal/murmur"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/textual"
	"libtfgo/runtime/op"
)

// probed is a store with open addressing. A checkpoint holds its buckets as they are, so the hash and the order of
// probing are part of the file format.
type probed[K key] struct {
	*schema
	maxLoad        float64
	hash           func(K) uint64
	empty, deleted []K // The keys that mark a bucket as never used, and as vacated.

	keys             []K
	values           *tensor.Tensor
	entries, vacated int
}

const minBuckets = 4

func isPowerOfTwo(n int) bool { return n > 0 && bits.OnesCount(uint(n)) == 1 }

func denseMaker(a *op.Attrs) func(*op.Call, *schema) store {
	buckets, maxLoad := a.Int("initial_num_buckets"), float64(a.Float("max_load_factor"))
	if buckets < minBuckets || !isPowerOfTwo(buckets) {
		status.Refusef("initial_num_buckets must be a power of 2 and at least %d, got %d", minBuckets, buckets)
	}
	if !(maxLoad > 0 && maxLoad < 1) {
		status.Refusef("max_load_factor must be between 0 and 1, got %v", maxLoad)
	}
	return func(c *op.Call, s *schema) store {
		s.keyShape = slices.Clone(c.Shape(0))
		if len(s.keyShape) > 1 || s.keyShape.Count() == 0 {
			status.Refusef("empty_key must be a scalar or a vector with elements, got shape %v", s.keyShape)
		}
		if s.keyType == tensor.String {
			return newProbed(c, s, buckets, maxLoad, func(text string) uint64 { return murmur.Hash64(textual.Bytes(text)) })
		}
		return newProbed(c, s, buckets, maxLoad, func(number int64) uint64 { return uint64(number) })
	}
}

func newProbed[K key](c *op.Call, s *schema, buckets int, maxLoad float64, hash func(K) uint64) store {
	p := &probed[K]{schema: s, maxLoad: maxLoad, hash: hash, empty: slices.Clone(keysOf[K](c, c.In(0)))}
	if c.NumInputs() > 1 {
		p.deleted = slices.Clone(keysOf[K](c, c.In(1)))
		if !c.Shape(1).Equal(s.keyShape) || slices.Equal(p.empty, p.deleted) {
			status.Refusef("empty_key and deleted_key must have one shape and differ, got %v and %v", p.empty, p.deleted)
		}
	}
	p.rehash(c, buckets)
	return p
}

func (p *probed[K]) size() int { return p.entries }

func (p *probed[K]) buckets() int { return len(p.keys) / len(p.empty) }

func (p *probed[K]) free() {
	p.values.Release()
	p.keys, p.values = nil, nil
}

func (p *probed[K]) keyAt(keys []K, i int) []K { return keys[i*len(p.empty):][:len(p.empty)] }

func (p *probed[K]) isMark(key []K) bool {
	return slices.Equal(key, p.empty) || slices.Equal(key, p.deleted)
}

// locate returns the bucket that holds key or, if there is none, the first free one on its path, or -1.
func (p *probed[K]) locate(key []K) (bucket int, found bool) {
	if p.isMark(key) {
		status.Refusef("the key %v is the table's empty_key or deleted_key", key)
	}
	var hash uint64
	for _, part := range key {
		hash ^= p.hash(part) + 0x9e3779b97f4a7800 + hash<<10 + hash>>4
	}
	if len(key) == 1 {
		hash = p.hash(key[0])
	}
	mask, free := p.buckets()-1, -1
	for at, probes := int(hash)&mask, 1; probes <= mask+1; at, probes = (at+probes)&mask, probes+1 {
		held := p.keyAt(p.keys, at)
		if slices.Equal(held, key) {
			return at, true
		}
		if free < 0 && p.isMark(held) {
			free = at
		}
		if slices.Equal(held, p.empty) {
			break
		}
	}
	return free, false
}

func (p *probed[K]) find(c *op.Call, given *tensor.Tensor, rows []int) *tensor.Tensor {
	keys := keysOf[K](c, given)
	c.Team().For(len(rows), parallel.Grain(lookupCost), func(start, end int) {
		for i := start; i < end; i++ {
			bucket, found := p.locate(p.keyAt(keys, i))
			rows[i] = bucket
			if !found {
				rows[i] = -1
			}
		}
	})
	return p.values
}

// put stores entry i of keys and values. There must be a free bucket.
func (p *probed[K]) put(keys []K, values *tensor.Tensor, i int) {
	bucket, found := p.locate(p.keyAt(keys, i))
	held := p.keyAt(p.keys, bucket)
	if !found {
		p.entries++
		if !slices.Equal(held, p.empty) {
			p.vacated--
		}
		copy(held, p.keyAt(keys, i))
	}
	width := p.values.Dim(1)
	tensor.Overwrite(p.values, bucket*width, values, i*width, width)
}

func (p *probed[K]) rehash(c *op.Call, buckets int) {
	count := status.Must(tensor.Shape{buckets, len(p.empty)}.CheckedCount())
	keys, values, oldKeys, oldValues := buffer.Make[K](count), p.newValues(c, buckets), p.keys, p.values
	defer oldValues.Release()
	for i := range buckets {
		copy(p.keyAt(keys, i), p.empty)
	}
	p.keys, p.values, p.entries, p.vacated = keys, values, 0, 0
	for i := range len(oldKeys) / len(p.empty) {
		if !p.isMark(p.keyAt(oldKeys, i)) {
			p.put(oldKeys, oldValues, i)
		}
	}
}

func (p *probed[K]) insert(c *op.Call, given, values *tensor.Tensor) {
	keys, buckets := keysOf[K](c, given), p.buckets()
	count := len(keys) / len(p.empty)
	for float64(p.entries+count) > float64(buckets)*p.maxLoad {
		buckets *= 2
		status.Check(buffer.Check(buckets, 1))
	}
	// Vacated buckets lengthen every path, so they may take only half of the room that the load factor leaves.
	if buckets > p.buckets() || float64(p.entries+p.vacated+count) > float64(buckets)*(1+p.maxLoad)/2 {
		p.rehash(c, buckets)
	}
	for i := range count {
		status.Check(c.Team().Cancel.Err())
		p.put(keys, values, i)
	}
}

func (p *probed[K]) remove(c *op.Call, given *tensor.Tensor) {
	for key := range slices.Chunk(keysOf[K](c, given), len(p.empty)) {
		status.Check(c.Team().Cancel.Err())
		if bucket, found := p.locate(key); found {
			copy(p.keyAt(p.keys, bucket), p.deleted)
			p.entries, p.vacated = p.entries-1, p.vacated+1
		}
	}
}

func (p *probed[K]) export(c *op.Call) {
	emitKeys(c, p.keys, p.buckets(), len(p.empty))
	emitValues(c, p.values, p.values.Shape()...)
}

func (p *probed[K]) load(c *op.Call, keys, values *tensor.Tensor) {
	if keys.Rank() != 2 || !isPowerOfTwo(keys.Dim(0)) || keys.Dim(1) != len(p.empty) ||
		!values.Shape().Equal(tensor.Shape{keys.Dim(0), p.valueShape.Count()}) {
		status.Refusef("a dense table imports the buckets that it exports: keys [n,%d] and values [n,%d], "+
			"where n is a power of 2; got %v and %v", len(p.empty), p.valueShape.Count(), keys.Shape(), values.Shape())
	}
	loaded, clone := slices.Clone(keysOf[K](c, keys)), status.Must(values.Clone())
	p.values.Release()
	p.keys, p.values, p.entries, p.vacated = loaded, clone, 0, 0
	for key := range slices.Chunk(loaded, len(p.empty)) {
		if !p.isMark(key) {
			p.entries++
		} else if !slices.Equal(key, p.empty) {
			p.vacated++
		}
	}
}
