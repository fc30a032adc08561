package codec

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/gif"
	"os"
	"slices"
	"strings"
	"testing"

	"libtfgo/internal/fuzztest"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/image/jpeg"
)

func stripes(height, width, channels int) *tensor.Tensor {
	pixels := make([]byte, height*width*channels)
	for i := range pixels {
		pixels[i] = byte(i * 37)
	}
	return tensor.Of(tensor.Shape{height, width, channels}, pixels...)
}

// decoded returns the pixels of a file, which last until the test ends, or nil.
func decoded(t *testing.T, contents []byte, options Options) *tensor.Tensor {
	frames, err := Decode(fuzztest.Team(t), string(contents), options)
	if fuzztest.Refused(t, err) {
		return nil
	}
	t.Cleanup(frames.Release)
	return frames
}

// withFrame returns a JPEG whose frame header lists other components: an id, sampling factors and a table for each.
func withFrame(file, components string) string {
	at := strings.Index(file, "\xff\xc0")
	end := at + 2 + bigEndian(file[at+2:at+4])
	return file[:at+3] + string([]byte{byte(8 + len(components))}) + file[at+4:at+9] +
		string([]byte{byte(len(components) / 3)}) + components + file[end:]
}

// FuzzJPEG also checks that a window is a part of the whole, where chroma is not smoothed.
func FuzzJPEG(f *testing.F) {
	encode := func(channels int, settings jpeg.Settings) string {
		return jpeg.Encode(parallel.Team{}, stripes(19, 21, channels), settings)
	}
	colour := encode(3, jpeg.Settings{Quality: 10})
	samples := []string{
		string(status.Must(os.ReadFile("../jpeg/testdata/sequential.jpg"))),
		string(status.Must(os.ReadFile("../jpeg/testdata/progressive.jpg"))),
		colour, encode(1, jpeg.Settings{Quality: 10, Progressive: true}),
		colour[:2] + "\xff\xdd\x00\x04\x00\x01" + colour[2:len(colour)-20] + "\xff\xd0" + colour[len(colour)-20:],
		withFrame(colour, "\x01\x41\x00\x02\x21\x01\x03\x12\x01"),
		withFrame(colour, "\x01\x22\x00\x02\x11\x01\x03\x11\x01\x04\x12\x00"),
	}
	for i, sample := range samples {
		f.Add([]byte(sample), uint8(9*i), uint8(i), uint8(3*i))
	}
	f.Fuzz(func(t *testing.T, contents []byte, flags, top, left uint8) {
		fuzztest.Watch(t)
		options := Options{Channels: 1 + int(flags&2), JPEG: jpeg.Options{
			Ratio: 1 << (flags >> 5 & 3), Accurate: flags&1 != 0, SmoothChroma: flags&4 != 0, Partial: flags&8 != 0,
		}}
		whole := decoded(t, contents, options)
		if whole == nil || FormatOf(string(contents)) != JPEG {
			return
		}
		height, width, channels := whole.Dim(1), whole.Dim(2), whole.Dim(3)
		y, x := int(top)%height, int(left)%width
		options.JPEG.Window = []int{y, x, (height - y + 1) / 2, (width - x + 1) / 2}
		part := decoded(t, contents, options)
		if part == nil || options.JPEG.SmoothChroma {
			return
		}
		for row := range slices.Chunk(part.Bytes(), part.Dim(2)*channels) {
			if !bytes.HasPrefix(whole.Bytes()[(y*width+x)*channels:], row) {
				t.Fatalf("row %d differs in the window %v", y, options.JPEG.Window)
			}
			y++
		}
	})
}

// resealed returns a PNG with the checksum of each chunk put right, and any other file as it is.
func resealed(contents []byte) []byte {
	if FormatOf(string(contents)) != PNG {
		return contents
	}
	contents = slices.Clone(contents)
	for rest := contents[len(pngSignature):]; len(rest) >= 12; {
		end := 8 + int(binary.BigEndian.Uint32(rest))
		if end+4 > len(rest) {
			break
		}
		binary.BigEndian.PutUint32(rest[end:], crc32.ChecksumIEEE(rest[4:end]))
		rest = rest[end+4:]
	}
	return contents
}

// FuzzImage reads PNG, GIF and BMP files, and checks that their first frame survives being written as a PNG.
func FuzzImage(f *testing.F) {
	frame := image.NewPaletted(image.Rect(1, 0, 4, 2), color.Palette{color.White, color.Transparent})
	var animation bytes.Buffer
	status.Check(gif.EncodeAll(&animation, &gif.GIF{Image: []*image.Paletted{frame, frame}, Delay: []int{0, 0}}))
	asPNG, asGIF := redAndClear()
	const (
		afterHeader = len(pngSignature) + 25
		gamma       = "\x00\x00\x00\x04gAMA\x00\x00\xb1\x8f...."
		clearGrey   = "\x00\x00\x00\x02tRNS\x00\x25...."
		bmp         = "BM........\x20\x00\x00\x00....\x02\x00\x00\x00\x02\x00\x00\x00..\x18\x00..rgbRGB..RGBrgb.."
	)
	samples := []string{asPNG, asGIF, animation.String(), bmp}
	for channels, chunk := range []string{clearGrey, "", gamma, ""} {
		file := EncodePNG(parallel.Team{}, stripes(2, 4, 1+channels), 0)
		samples = append(samples, file[:afterHeader]+chunk+file[afterHeader:])
	}
	for _, sample := range samples {
		status.Must(Decode(parallel.Team{}, string(resealed([]byte(sample))), Options{})).Release()
		f.Add([]byte(sample), uint8(0))
	}
	f.Fuzz(func(t *testing.T, contents []byte, flags uint8) {
		fuzztest.Watch(t)
		options := Options{
			Channels: []int{0, 1, 3, 4}[flags&3], Wide: flags&4 != 0, FirstFrame: flags&8 != 0, JPEG: jpeg.Options{Ratio: 1},
		}
		frames := decoded(t, resealed(contents), options)
		if frames == nil || frames.Count() > 1<<12 {
			return
		}
		first := frames.View(0, frames.Shape()[1:])
		defer first.Release()
		file := EncodePNG(parallel.Team{}, first, 0)
		again, err := Decode(parallel.Team{}, file, Options{Wide: first.DType() == tensor.Uint16})
		defer again.Release()
		if err != nil || !bytes.Equal(again.Bytes(), first.Bytes()) {
			t.Errorf("%v comes back from a PNG as other pixels, or with the error %v", first, err)
		}
	})
}
