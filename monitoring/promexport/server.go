package promexport

import (
	"context"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/common/expfmt"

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
	scrapes := make(chan struct{}, limits.Scrapes)
	routes.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		select {
		case scrapes <- struct{}{}:
			defer func() { <-scrapes }()
			e.scrape(w, r)
		default:
			http.Error(w, "too many scrapes are under way; try again later", http.StatusServiceUnavailable)
		}
	})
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

func (e *Exporter) scrape(w http.ResponseWriter, r *http.Request) {
	format := expfmt.NegotiateAccept(r.Header, expfmt.DefaultAcceptedFormats()...)
	page, err := e.encode(format)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", string(format))
	_, _ = w.Write(page) // If this fails, the client has gone.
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
