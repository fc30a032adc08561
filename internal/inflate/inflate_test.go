package inflate

import (
	"bytes"
	"compress/flate"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	faster "github.com/klauspost/compress/flate"
)

// sample mixes skewed literals, which get long codes, with repeats of all lengths and offsets.
func sample(random *rand.Rand, size int) (data []byte) {
	for len(data) < size {
		if len(data) == 0 || random.IntN(8) > 0 {
			data = append(data, byte(random.ExpFloat64()*12))
			continue
		}
		offset := 1 + random.IntN(min(len(data), 1<<random.IntN(16)))
		for range random.IntN(1 << random.IntN(10)) {
			data = append(data, data[len(data)-offset])
		}
	}
	return data
}

func compressed(level int, parts ...[]byte) []byte {
	var file bytes.Buffer
	w, _ := flate.NewWriter(&file, level)
	for _, part := range parts {
		_, _ = w.Write(part) // Memory cannot fail.
		w.Flush()
	}
	w.Close()
	return file.Bytes()
}

// expanded stops when it has more than limit bytes.
func expanded(file []byte, limit, step int) (data, rest []byte, err error) {
	s, dst := New(slices.Concat(file, []byte("anything"))), make([]byte, limit+step+Slack)
	for !s.Done && s.Size <= limit {
		goal := s.Size + step
		if err := s.Step(dst[:goal+Slack:goal+Slack], goal); err != nil {
			return nil, nil, err
		}
	}
	return dst[:s.Size], s.Rest(), nil
}

func TestExpandsWhatPackageFlateWrites(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for turn := range 120 {
		data := sample(random, random.IntN(1<<random.IntN(19)))
		cut := random.IntN(len(data) + 1)
		file := append(compressed(turn%12+flate.HuffmanOnly, data[:cut], data[cut:]), "end"...)
		got, rest, err := expanded(file, len(data), 1<<random.IntN(17))
		if err != nil || !bytes.Equal(got, data) || string(rest) != "end" {
			t.Fatalf("turn %d: got %d of %d bytes, then %q and %v", turn, len(got), len(data), rest, err)
		}
	}
}

func TestCutDataIsRefused(t *testing.T) {
	for _, level := range []int{flate.NoCompression, flate.DefaultCompression} {
		file := compressed(level, sample(rand.New(rand.NewPCG(1, 2)), 900))
		for size := range file {
			if _, _, err := expanded(file[:size], 5000, 100); !errors.Is(err, ErrCutShort) && !errors.Is(err, ErrDamaged) {
				t.Fatalf("%d of %d bytes: got %v", size, len(file), err)
			}
		}
	}
}

// Package flate also refuses a code with unused values, so it may refuse more.
func TestDamagedDataGivesWhatPackageFlateGives(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	file := compressed(flate.BestCompression, sample(random, 900), []byte("short, so in the fixed code, code"))
	for bit := range 8 * len(file) {
		changed := slices.Clone(file)
		changed[bit/8] ^= 1 << (bit % 8)
		got, _, err := expanded(changed, 20000, 500)
		want, wantErr := io.ReadAll(flate.NewReader(bytes.NewReader(changed)))
		if wantErr == nil && len(want) <= 20000 && (err != nil || !bytes.Equal(got, want)) {
			t.Fatalf("with bit %d changed: got %d bytes and %v, want %d", bit, len(got), err, len(want))
		}
	}
}

// BenchmarkPhoto expands small differences, as a PNG of a photograph holds.
func BenchmarkPhoto(b *testing.B) {
	random, data := rand.New(rand.NewPCG(1, 2)), make([]byte, 1<<20)
	for i := range data {
		data[i] = byte(int(random.NormFloat64() * 6))
	}
	file, dst := compressed(flate.DefaultCompression, data), make([]byte, len(data)+Slack)
	b.Run("own", func(b *testing.B) {
		for b.Loop() {
			for s := New(slices.Concat(file, make([]byte, Padding))); s.Size < len(data); {
				if err := s.Step(dst, len(data)); err != nil {
					b.Fatal(err)
				}
			}
		}
	})
	b.Run("klauspost", func(b *testing.B) {
		for b.Loop() {
			if _, err := io.ReadFull(faster.NewReader(bytes.NewReader(file)), dst[:len(data)]); err != nil {
				b.Fatal(err)
			}
		}
	})
}
