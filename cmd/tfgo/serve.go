package main

import (
	"cmp"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"libtfgo/cmd/tfgo/internal/serve"
	"libtfgo/cmd/tfgo/internal/serve/catalog"
	"libtfgo/cmd/tfgo/internal/serve/restjson"
	"libtfgo/internal/text"
	"libtfgo/proto/servingpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/cluster/address"
	"libtfgo/runtime/compute/simd"
)

func (f *serveFlags) serve(command *cobra.Command, args []string) (err error) {
	defer status.Catch(&err)
	c, ctx := newConsole(command), command.Context()
	sources := status.Must(f.sources(args, c))
	loading := catalog.Options{Poll: time.Duration(f.pollSeconds) * time.Second, Log: c.warn}
	loading.Settings, loading.Batching = f.settings, status.Must(f.batching(c))
	loading.Confined = !f.allowFiles
	status.Check(simd.CheckSetting())
	if len(args) > 0 {
		f.restPort = cmp.Or(f.restPort, usualRESTPort)
	}
	if f.grpcPort == noPort && cmp.Or(f.restPort, noPort) == noPort {
		return usagef("--port is 0, and there is no --rest_api_port; give one of them a number")
	}

	// The ports come before the models, so that one which is taken shows at once.
	options := serve.Options{TLS: status.Must(f.tls.Config()), RequestBytes: f.requestBytes, Log: c.warn}
	options.GRPC = status.Must(f.listen("--port", f.grpcPort))
	defer closePort(options.GRPC)
	options.REST = status.Must(f.listen("--rest_api_port", f.restPort))
	defer closePort(options.REST)
	defer status.Must(serveMetrics(command, f.metrics))()
	models := status.Must(await(ctx, func() (*catalog.Catalog, error) { return catalog.Open(ctx, sources, loading) }))
	defer models.Close()
	server := serve.Start(models, options)
	defer server.Stop()
	status.Check(f.announce(c, options, firstRequest(models, sources[0].Name)))
	select {
	case err := <-server.Failed():
		return err
	case <-ctx.Done():
		c.warn("stopping, once the requests under way have ended")
		return nil
	}
}

// listen opens a port, or returns nil for one that is not wanted.
func (f *serveFlags) listen(flag, port string) (net.Listener, error) {
	switch port {
	case "", noPort:
		return nil, nil
	case freePort:
		port = "0"
	}
	listener, err := address.Listen(net.JoinHostPort(strings.Trim(f.address, "[]"), port))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return listener, nil
}

func closePort(port net.Listener) {
	if port != nil {
		port.Close()
	}
}

// trialRequest is a request for a new user to try. Its body is empty for GET.
type trialRequest struct{ path, body string }

// firstRequest is a prediction if one is easy to make up, and otherwise asks what the model takes.
func firstRequest(models *catalog.Catalog, name string) trialRequest {
	path := serve.ModelPath(name)
	version, err := models.Acquire(&servingpb.ModelSpec{Name: name})
	if err != nil {
		return trialRequest{path: path}
	}
	defer version.Release()
	if s, err := version.Signature("", status.NotFound); err == nil {
		if body := restjson.Sample(s.Inputs); body != "" {
			return trialRequest{path + ":predict", body}
		}
	}
	return trialRequest{path: path + "/metadata"}
}

// announce prints where the server listens.
func (f *serveFlags) announce(c *console, options serve.Options, first trialRequest) error {
	ports := map[string]string{}
	for api, port := range map[string]net.Listener{"rest": options.REST, "grpc": options.GRPC} {
		if port != nil {
			ports[api] = port.Addr().String()
		}
	}
	return c.report(ports, func(p *page) {
		if options.GRPC != nil {
			p.row("gRPC", ports["grpc"])
		}
		if options.REST != nil {
			p.row("REST", ports["rest"])
			p.row("Try", f.curl(options, first))
		}
	})
}

func (f *serveFlags) curl(options serve.Options, request trialRequest) string {
	reachable := *options.REST.Addr().(*net.TCPAddr)
	if reachable.IP.IsUnspecified() {
		reachable.IP = net.IPv4(127, 0, 0, 1)
	}
	line, scheme := "curl", "http://"
	if options.TLS != nil {
		line, scheme = "curl --cacert "+text.Shell(f.tls.CA)+" --cert CLIENT.pem --key CLIENT.key", "https://"
	}
	if request.body != "" {
		line += " -d " + text.Shell(request.body)
	}
	return line + " " + text.Shell(scheme+reachable.String()+request.path)
}
