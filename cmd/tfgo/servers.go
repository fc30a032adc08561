package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"libtfgo/monitoring"
	"libtfgo/monitoring/promexport"
	"libtfgo/runtime/cluster/address"
	"libtfgo/runtime/cluster/wire"
)

// serverFlags adds what all commands that listen have: an address for metrics, and the files for TLS.
func serverFlags(command *cobra.Command, metrics *string, tls *wire.TLSFiles) {
	flags, environment := command.Flags(), wire.TLSFromEnvironment()
	flags.StringVar(metrics, "metrics", "",
		"serve Prometheus metrics at /metrics on this `address`; a bare port means loopback")
	flags.StringVar(&tls.Cert, "tls-cert", environment.Cert,
		"the PEM `file` with this server's certificate, or TFGO_TLS_CERT")
	flags.StringVar(&tls.Key, "tls-key", environment.Key, "the PEM `file` with its key, or TFGO_TLS_KEY")
	flags.StringVar(&tls.CA, "tls-ca", environment.CA,
		"the PEM `file` with the authorities that vouch for peers, or TFGO_TLS_CA")
}

// serveMetrics serves the metrics on an address until stop is called. For the empty address it does nothing.
func serveMetrics(command *cobra.Command, on string) (stop func(), err error) {
	if on == "" {
		return func() {}, nil
	}
	listener, err := address.Listen(on)
	if err != nil {
		return nil, fmt.Errorf("--metrics: %w", err)
	}
	command.PrintErrf("metrics are at http://%v/metrics\n", listener.Addr())
	return promexport.New(monitoring.Default).Serve(listener).Stop, nil
}
