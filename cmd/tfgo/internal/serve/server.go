// Package serve answers TensorFlow Serving's REST and gRPC APIs for the models of a catalog.
package serve

import (
	"context"
	"crypto/tls"
	"errors"
	"log"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"

	"libtfgo/cmd/tfgo/internal/serve/catalog"
	"libtfgo/internal/spawn"
	"libtfgo/internal/text"
	"libtfgo/monitoring"
	"libtfgo/monitoring/promexport"
)

const (
	// greetingTime is how long a client may take over its handshake, or over the headers of a request.
	greetingTime = 10 * time.Second
	// transferTime is how long it may take to send a body, or to read a reply.
	transferTime = 2 * time.Minute
	// idleTime is longer than load balancers keep an idle connection, so that they are the ones to close it.
	idleTime = 15 * time.Minute
	// drainTime is how long Stop waits for the requests under way.
	drainTime = time.Minute
)

// Options say where and how a server listens.
type Options struct {
	// REST and GRPC are the ports, which the server takes over. One of them may be nil.
	REST, GRPC net.Listener
	// TLS is nil for plain connections.
	TLS *tls.Config
	// RequestBytes is the most that one request may hold.
	RequestBytes int64
	// Log takes a line about each connection that fails.
	Log text.Notes
}

// Server is a running server.
type Server struct {
	options  Options
	catalog  *catalog.Catalog
	exporter *promexport.Exporter

	openCalls, openBytes atomic.Int64

	web       *http.Server
	rpc       *grpc.Server
	health    *health.Server
	listening spawn.Group
	// stopping is closed when Stop begins.
	stopping chan struct{}
	failed   chan error
}

// Start serves the catalog until Stop.
func Start(models *catalog.Catalog, options Options) *Server {
	s := &Server{
		options: options, catalog: models, exporter: promexport.New(monitoring.Default),
		health: health.NewServer(), stopping: make(chan struct{}), failed: make(chan error, 2),
	}
	s.rpc = s.newRPCServer()
	s.web = &http.Server{
		Handler: http.HandlerFunc(s.serveREST), TLSConfig: options.TLS.Clone(), ErrorLog: log.New(logger(options.Log), "", 0),
		ReadHeaderTimeout: greetingTime, ReadTimeout: transferTime, IdleTimeout: idleTime,
	}
	s.listen(s.options.GRPC, s.rpc.Serve)
	s.listen(s.options.REST, func(port net.Listener) error {
		if s.options.TLS != nil {
			return s.web.ServeTLS(port, "", "")
		}
		return s.web.Serve(port)
	})
	return s
}

func (s *Server) listen(port net.Listener, serve func(net.Listener) error) {
	if port == nil {
		return
	}
	s.listening.Go(func() {
		err := serve(port)
		if err != nil && !errors.Is(err, http.ErrServerClosed) && !errors.Is(err, grpc.ErrServerStopped) {
			s.failed <- err
		}
	})
}

// Failed gives the error of a port that has stopped taking connections.
func (s *Server) Failed() <-chan error { return s.failed }

// Stop closes the ports, and waits for the requests under way. It cancels those that take longer than drainTime.
func (s *Server) Stop() {
	ctx, cancel := context.WithTimeout(context.Background(), drainTime)
	defer cancel()
	s.health.Shutdown()
	close(s.stopping)
	defer spawn.OnDone(ctx, s.rpc.Stop)()
	s.listening.Go(s.rpc.GracefulStop)
	if s.web.Shutdown(ctx) != nil {
		s.web.Close()
	}
	s.listening.Wait()
}

// logger passes on the lines that package http writes.
type logger text.Notes

func (l logger) Write(line []byte) (int, error) {
	l("%s", strings.TrimSpace(string(line)))
	return len(line), nil
}
