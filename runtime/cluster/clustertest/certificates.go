package clustertest

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"math/big"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/cluster/wire"
)

// Certified returns the files of a task whose certificate is its own authority.
func Certified(t testing.TB) wire.TLSFiles {
	public, private, _ := ed25519.GenerateKey(rand.Reader)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		IsCA: true, BasicConstraintsValid: true,
	}
	write := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "clé.pem")
		status.Check(os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		return path
	}
	certificate := write("CERTIFICATE",
		status.Must(x509.CreateCertificate(rand.Reader, template, template, public, private)))
	return wire.TLSFiles{
		Cert: certificate, Key: write("PRIVATE KEY", status.Must(x509.MarshalPKCS8PrivateKey(private))), CA: certificate,
	}
}
