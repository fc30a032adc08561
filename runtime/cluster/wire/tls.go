package wire

import (
	"crypto/tls"
	"crypto/x509"
	"os"

	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"libtfgo/internal/environ"
	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/status"
)

// TLSFiles names the PEM files of a task: its certificate and key, and the authorities that vouch for its peers.
// The zero value means no TLS.
type TLSFiles struct{ Cert, Key, CA string }

// TLSFromEnvironment returns the files that TFGO_TLS_CERT, TFGO_TLS_KEY and TFGO_TLS_CA name.
func TLSFromEnvironment() TLSFiles {
	return TLSFiles{environ.Get("TFGO_TLS_CERT"), environ.Get("TFGO_TLS_KEY"), environ.Get("TFGO_TLS_CA")}
}

// Credentials are the configuration as gRPC takes it.
func (f TLSFiles) Credentials() (credentials.TransportCredentials, error) {
	config, err := f.Config()
	switch {
	case err != nil:
		return nil, err
	case config == nil:
		return insecure.NewCredentials(), nil
	}
	return credentials.NewTLS(config), nil
}

// Config serves both ends, and is nil without TLS. Each end refuses a peer whose certificate the authorities have not
// signed.
func (f TLSFiles) Config() (*tls.Config, error) {
	if f == (TLSFiles{}) {
		return nil, nil
	}
	if f.Cert == "" || f.Key == "" || f.CA == "" {
		return nil, status.Invalidf("TLS needs all of TFGO_TLS_CERT, TFGO_TLS_KEY and TFGO_TLS_CA, got %q, %q and %q",
			f.Cert, f.Key, f.CA)
	}
	for _, name := range []*string{&f.Cert, &f.Key, &f.CA} {
		path, err := fileio.Path(*name)
		if err != nil {
			return nil, err
		}
		*name = path
	}
	certificate, err := tls.LoadX509KeyPair(f.Cert, f.Key)
	if err != nil {
		return nil, status.Invalidf("the TLS certificate %q with the key %q cannot be used: %v", f.Cert, f.Key, err)
	}
	text, err := os.ReadFile(f.CA)
	if err != nil {
		return nil, status.Invalidf("the TLS authorities cannot be read: %v", err)
	}
	authorities := x509.NewCertPool()
	if !authorities.AppendCertsFromPEM(text) {
		return nil, status.Invalidf("%q holds no certificate in PEM form", f.CA)
	}
	return &tls.Config{
		Certificates: []tls.Certificate{certificate}, RootCAs: authorities, ClientCAs: authorities,
		ClientAuth: tls.RequireAndVerifyClientCert, MinVersion: tls.VersionTLS13,
	}, nil
}
