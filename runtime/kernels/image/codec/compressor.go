package codec

import (
	"compress/zlib"
	"io"
	"sync"
)

// compressors holds idle zlib writers, by level. Each takes up to a megabyte, so a batch of small images reuses them.
var compressors [zlib.BestCompression - zlib.HuffmanOnly + 1]sync.Pool

func compressorFor(dst io.Writer, level int) (*zlib.Writer, error) {
	if level >= zlib.HuffmanOnly && level <= zlib.BestCompression {
		if stream, ok := compressors[level-zlib.HuffmanOnly].Get().(*zlib.Writer); ok {
			stream.Reset(dst)
			return stream, nil
		}
	}
	return zlib.NewWriterLevel(dst, level)
}

func recycleCompressor(stream *zlib.Writer, level int) {
	stream.Reset(io.Discard) // It must not keep the image alive.
	compressors[level-zlib.HuffmanOnly].Put(stream)
}
