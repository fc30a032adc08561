package serve

import (
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"unsafe"

	"libtfgo/internal/text"
	"libtfgo/runtime/base/status"
)

// firstRead is the most memory that a body gets before any of it has arrived.
const firstRead = 16 << 10

// readBody returns the body of a request, which may be compressed. The call holds room only for what has arrived, so a
// client cannot fill the server by merely announcing a length.
func (c *call) readBody(r *http.Request) (string, error) {
	if err := c.server.checkSize(r.ContentLength); err != nil {
		return "", err
	}
	source, err := uncompressed(r)
	if err != nil {
		return "", err
	}
	size := int64(firstRead)
	if r.ContentLength >= 0 {
		size = min(size, r.ContentLength+1)
	}
	for body := make([]byte, 0, size); ; {
		if len(body) == cap(body) {
			body = slices.Grow(body, len(body))
		}
		count, err := source.Read(body[len(body):cap(body)])
		body = body[:len(body)+count]
		if err := c.hold(len(body)); err != nil {
			return "", err
		}
		if errors.Is(err, io.EOF) {
			return unsafe.String(unsafe.SliceData(body), len(body)), nil
		} else if err != nil {
			return "", status.Invalidf("the body cannot be read beyond %s: %v", text.Count(len(body), "byte"), err)
		}
	}
}

func uncompressed(r *http.Request) (io.Reader, error) {
	switch encoding := r.Header.Get("Content-Encoding"); strings.ToLower(encoding) {
	case "", "identity", "utf-8": // The last is a common slip for the charset.
		return r.Body, nil
	case "gzip":
		reader, err := gzip.NewReader(r.Body)
		if err != nil {
			return nil, status.Invalidf("the Content-Encoding is gzip, and the body is not: %v", err)
		}
		return reader, nil
	default:
		return nil, status.Invalidf("the Content-Encoding is %s, and must be gzip or none", text.Quote(encoding))
	}
}
