package promexport

import (
	"context"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"libtfgo/internal/limits"
	"libtfgo/internal/spawn"
)

const (
	requestTimeout = 10 * time.Second
	replyTimeout   = time.Minute
	idleTimeout    = 5 * time.Minute
	stopGrace      = time.Second
)

// Server answers GET /metrics.
type Server struct {
	http *http.Server
	done chan struct{}
}

// Serve starts a server on listener, which it takes over.
func (e *Exporter) Serve(listener net.Listener) *Server {
	routes := http.NewServeMux()
	options := promhttp.HandlerOpts{MaxRequestsInFlight: limits.Scrapes}
	routes.Handle("GET /metrics", promhttp.HandlerFor(e.gatherer, options))
	s := &Server{
		http: &http.Server{
			Handler: routes, ReadTimeout: requestTimeout, WriteTimeout: replyTimeout, IdleTimeout: idleTimeout,
		},
		done: make(chan struct{}),
	}
	spawn.Go(func() {
		defer close(s.done)
		_ = s.http.Serve(listener) // It closes the listener and returns once Stop is called.
	})
	return s
}

// Stop gives the scrapes in progress a moment to finish. When it returns, the port is free.
func (s *Server) Stop() {
	ctx, cancel := context.WithTimeout(context.Background(), stopGrace)
	defer cancel()
	if s.http.Shutdown(ctx) != nil {
		s.http.Close()
	}
	<-s.done
}
