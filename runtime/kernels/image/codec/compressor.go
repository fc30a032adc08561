package codec

import (
	"bytes"
	"encoding/binary"
	"hash/adler32"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
)

// compressors holds idle writers, by level. Each takes up to a megabyte, so a batch of small images reuses them.
var compressors [flate.BestCompression - flate.DefaultCompression + 1]sync.Pool

// compress returns the parts of a zlib stream, at a level from -1 to 9. Threads compress bands of a fixed size, so the
// result does not depend on how many there are.
func compress(team parallel.Team, data []byte, level int) [][]byte {
	const bandBytes, windowBytes, zlibHeader = 128 << 10, 32 << 10, "\x78\x9c"
	pool, bands := &compressors[level-flate.DefaultCompression], (len(data)+bandBytes-1)/bandBytes
	parts := make([][]byte, bands+1)
	if bands == 1 {
		team = team.Serial()
	}
	team.Tasks(len(parts), func(_, i int) {
		if i == bands {
			parts[i] = binary.BigEndian.AppendUint32(nil, adler32.Checksum(data))
			return
		}
		stream, reused := pool.Get().(*flate.Writer)
		if !reused {
			stream = status.Must(flate.NewWriter(nil, level))
		}
		var part bytes.Buffer
		if i == 0 {
			part.WriteString(zlibHeader)
		}
		start := i * bandBytes
		stream.ResetDict(&part, data[max(start-windowBytes, 0):start])
		status.Must(stream.Write(data[start:min(start+bandBytes, len(data))]))
		if i == bands-1 {
			status.Check(stream.Close())
		} else {
			status.Check(stream.Flush())
		}
		stream.ResetDict(io.Discard, nil) // It must not keep the image alive.
		pool.Put(stream)
		parts[i] = part.Bytes()
	})
	return parts
}
