package signal

import (
	"bytes"
	"encoding/binary"
	"math"
	"strings"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "DecodeWav", New: newDecodeWav},
		op.Def{Name: "EncodeWav", New: op.Fixed(shapeEncodeWav, runEncodeWav)},
	)
}

// wavFormat is the chunk "fmt " of a WAV file.
type wavFormat struct {
	Encoding, Channels          uint16
	SampleRate, BytesPerSecond  uint32
	BytesPerFrame, BitsPerLevel uint16
}

const (
	fullScale      = 1 << 15
	wavHeaderSize  = 44
	maxWavChannels = math.MaxUint16 / 2
)

// pcm16 returns the one format that these ops read and write.
func pcm16(channels uint16, rate uint32) wavFormat {
	return wavFormat{1, channels, rate, 2 * uint32(channels) * rate, 2 * channels, 16}
}

// parseWav returns the format of a file and its samples.
func parseWav(contents string) (format wavFormat, data string) {
	if len(contents) < 12 || contents[:4] != "RIFF" || contents[8:12] != "WAVE" {
		status.Refusef("the data is not a WAV file: it starts with %.12q", contents)
	}
	chunks := map[string]string{}
	for rest := contents[12:]; rest != ""; {
		if len(rest) < 8 {
			status.Refusef("the WAV file ends within the header of a chunk")
		}
		name, size := rest[:4], int(binary.LittleEndian.Uint32([]byte(rest[4:8])))
		rest = rest[8:]
		if name == "data" || name == "fmt " {
			if _, seen := chunks[name]; seen || size > len(rest) {
				status.Refusef("the WAV file's %q chunk of %d bytes is cut short or repeated", name, size)
			}
			chunks[name] = rest[:size]
		}
		rest = rest[min(size, len(rest)):]
		if size%2 == 1 { // The byte of padding, which some writers leave out.
			rest = strings.TrimPrefix(rest, "\x00")
		}
	}
	data, found := chunks["data"]
	if !found || binary.Read(strings.NewReader(chunks["fmt "]), binary.LittleEndian, &format) != nil {
		status.Refusef("the WAV file lacks its format or its data")
	}
	if format.Channels == 0 || format.Channels > maxWavChannels || format != pcm16(format.Channels, format.SampleRate) {
		status.Refusef("the WAV file must hold 16-bit PCM, and its header says %+v", format)
	}
	return format, data
}

func newDecodeWav(a *op.Attrs) op.Kernel {
	wanted := tensor.Shape{a.Int("desired_samples"), a.Int("desired_channels")}
	if min(wanted[0], wanted[1]) < tensor.Unknown {
		status.Refusef("desired_samples and desired_channels must be -1 or more, got %d and %d", wanted[0], wanted[1])
	}
	shape := func(s *op.Shapes) {
		s.Ranked(0, 0)
		s.Set(0, wanted...)
		s.Set(1)
	}
	return op.Kernel{Shape: shape, Run: func(c *op.Call) {
		format, data := parseWav(op.In[string](c, 0)[0])
		stored := tensor.Shape{len(data) / int(format.BytesPerFrame), int(format.Channels)}
		dims := tensor.Shape{stored[0], stored[1]}
		for i, size := range wanted {
			if size != tensor.Unknown {
				dims[i] = size
			}
		}
		sound := tensor.Data[float32](c.Allocate(0, dims...))
		frames := min(dims[0], stored[0])
		clear(sound[frames*dims[1]:])
		if dims[1] == stored[1] {
			readSamples(sound[:frames*dims[1]], data)
		}
		for frame := 0; dims[1] != stored[1] && frame < frames; frame++ {
			for channel := range dims[1] { // Channels beyond the file's repeat its last.
				at := 2 * (frame*stored[1] + min(channel, stored[1]-1))
				sound[frame*dims[1]+channel] = float32(int16(data[at])|int16(data[at+1])<<8) / fullScale
			}
		}
		op.Out[int32](c, 1)[0] = int32(format.SampleRate)
	}}
}

// readSamples fills sound from the start of the data.
func readSamples(sound []float32, data string) {
	samples := buffer.NewScratch[uint16](len(sound)) // The data may not be aligned.
	defer samples.Free()
	copy(slicex.As[byte](samples.Data), data)
	r := simd.Slices()
	r.WidenInt16(slicex.As[uint32](sound), samples.Data)
	r.FromInt32(sound, slicex.As[int32](sound))
	r.Float32.Mul(sound, sound, []float32{1.0 / fullScale})
}

func shapeEncodeWav(s *op.Shapes) {
	s.Ranked(0, 2)
	s.Ranked(1, 0)
	op.ShapesScalar(s)
}

func runEncodeWav(c *op.Call) {
	op.Out[string](c, 0)[0] = string(EncodeWAV(op.In[float32](c, 0), c.Shape(0)[1], c.Int(1)))
}

// EncodeWAV returns a file of 16-bit samples. Sound holds levels from -1 to 1, with the channels interleaved.
func EncodeWAV(sound []float32, channels, rate int) []byte {
	switch {
	case channels == 0 || channels > maxWavChannels || len(sound) > (math.MaxUint32-wavHeaderSize)/2:
		status.Refusef("a WAV file holds from 1 to %d channels and less than 4 GiB, got %d channels and %d samples",
			maxWavChannels, channels, len(sound))
	case rate <= 0 || rate > math.MaxInt32:
		status.Refusef("sample_rate must be from 1 to %d, got %d", math.MaxInt32, rate)
	}
	format, size := pcm16(uint16(channels), uint32(rate)), 2*len(sound)
	header := bytes.NewBuffer(buffer.Make[byte](wavHeaderSize + size)[:0])
	for _, field := range []any{
		[]byte("RIFF"), uint32(wavHeaderSize - 8 + size),
		[]byte("WAVEfmt "), uint32(binary.Size(format)), format,
		[]byte("data"), uint32(size),
	} {
		status.Check(binary.Write(header, binary.LittleEndian, field))
	}
	file := header.Bytes()
	for _, level := range sound {
		sample := int16(min(max(math.Round(float64(level)*fullScale), -fullScale), fullScale-1))
		file = binary.LittleEndian.AppendUint16(file, uint16(sample))
	}
	return file
}
