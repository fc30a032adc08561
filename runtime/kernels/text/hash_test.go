package text

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dgryski/go-farm"
)

func TestFingerprintsAreFarmHashAtEachLength(t *testing.T) {
	random, data, texts := rand.NewChaCha8([32]byte{1}), make([]byte, 40), make([]string, 2000)
	for i := range texts {
		_, _ = random.Read(data)
		texts[i] = string(data[:i%len(data)])
	}
	got, want := make([]uint64, len(texts)), make([]uint64, len(texts))
	fingerprints(got, texts)
	each(farm.Fingerprint64)(want, texts)
	if !slices.Equal(got, want) {
		t.Errorf("got %x, want %x", got[:len(data)], want[:len(data)])
	}
}
