package serve

import (
	"fmt"
	"time"

	"libtfgo/cmd/tfgo/internal/serve/catalog"
	"libtfgo/cmd/tfgo/internal/serve/servable"
	"libtfgo/internal/limits"
	"libtfgo/monitoring"
	"libtfgo/proto/servingpb"
	"libtfgo/runtime/base/status"
)

var (
	requests = monitoring.Must(monitoring.Default.NewCounter("/tfgo/serve/requests",
		"Requests that have ended.", "model", "version", "api", "method", "code"))
	requestSeconds = monitoring.Must(monitoring.Default.NewSampler("/tfgo/serve/request_seconds",
		"Time from the arrival of a request to its reply.",
		monitoring.Must(monitoring.ExponentialBuckets(50e-6, 2, 21)), "model", "version", "api", "method"))
)

// errTooLarge is within the error of a request that would never be taken, however idle the server.
var errTooLarge = status.Errorf(status.ResourceExhausted, "the request is too large")

// call is a request under way, by either API. It holds a share of the server's limits, and the version that answers.
type call struct {
	server *Server
	// bytes is how much of the server's room the call holds.
	bytes int64
	lease catalog.Lease
}

// handle runs work as a call, unless too many are open. It catches panics, and counts the outcome.
func (s *Server) handle(api, method string, work func(*call) error) (err error) {
	c, start := &call{server: s}, time.Now()
	open := s.openCalls.Add(1)
	defer func() {
		s.openCalls.Add(-1)
		s.openBytes.Add(-c.bytes)
		name, version := "", "" // A name that a client has made up must not become a label.
		if c.lease.Version != nil {
			name, version = c.lease.Name, c.lease.Digits
			c.lease.Release()
		}
		requests.Cell(name, version, api, method, status.CodeOf(err).String()).Add(1)
		requestSeconds.Cell(name, version, api, method).Add(time.Since(start).Seconds())
	}()
	defer status.Catch(&err)
	if open > limits.OpenRequests {
		return status.Errorf(status.Unavailable, "the server has %d open requests, which is its limit; try again later",
			limits.OpenRequests)
	}
	return work(c)
}

// checkSize refuses a request of more bytes than one may have.
func (s *Server) checkSize(bytes int64) error {
	if most := s.options.RequestBytes; bytes > most {
		return fmt.Errorf("%w: it comes to %d bytes or more, and --max-request-bytes is %d", errTooLarge, bytes, most)
	}
	return nil
}

// hold makes the call's share of the server's room at least that many bytes.
func (c *call) hold(bytes int) error {
	s, more := c.server, int64(bytes)-c.bytes
	if err := s.checkSize(int64(bytes)); err != nil || more <= 0 {
		return err
	}
	if room := limits.LargestRequests * s.options.RequestBytes; s.openBytes.Add(more) > room {
		s.openBytes.Add(-more)
		return status.Errorf(status.Unavailable,
			"the open requests fill the %d bytes that the server has for them; try again later", room)
	}
	c.bytes += more
	return nil
}

// version returns the version that a request asks for, which stays loaded until the call ends.
func (c *call) version(spec *servingpb.ModelSpec) (_ *servable.Version, err error) {
	c.lease, err = c.server.catalog.Acquire(spec)
	return c.lease.Version, err
}
