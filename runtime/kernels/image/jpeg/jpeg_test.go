package jpeg

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	stdjpeg "image/jpeg"
	"math"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

var usual = Options{Ratio: 1, SmoothChroma: true}

// waves is a smooth picture, with a little texture.
func waves(height, width, channels int) *tensor.Tensor {
	pixels := make([]byte, height*width*channels)
	for i := range pixels {
		y, x, channel := i/channels/width, i/channels%width, i%channels
		pixels[i] = byte(128 + 90*math.Sin(float64(x)/float64(13+5*channel)+float64(y)/17) + float64((x*x+y*y*y)%7))
	}
	return tensor.Of(tensor.Shape{height, width, channels}, pixels...)
}

func encode(pixels *tensor.Tensor, settings Settings) string {
	return Encode(parallel.Team{}, pixels, settings)
}

func decode(contents string, options Options, channels int) (pixels []byte, err error) {
	file, err := Open(contents)
	if err != nil {
		return nil, err
	}
	err = file.Decode(parallel.Team{}, options, channels, func(height, width int) []byte {
		pixels = make([]byte, height*width*channels)
		return pixels
	})
	return pixels, err
}

func distance(a, b []byte) (largest int) {
	for i := range a {
		largest = max(largest, int(a[i])-int(b[i]), int(b[i])-int(a[i]))
	}
	return largest
}

func TestFilesKeepThePictureAndSuitAnotherDecoder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		height, width := rapid.IntRange(1, 40).Draw(t, "height"), rapid.IntRange(1, 40).Draw(t, "width")
		channels := rapid.SampledFrom([]int{1, 3}).Draw(t, "channels")
		settings := Settings{
			Quality: 95, FullChroma: rapid.Bool().Draw(t, "full"), Progressive: rapid.Bool().Draw(t, "progressive"),
		}
		picture := waves(height, width, channels)
		defer picture.Release()
		file := encode(picture, settings)
		got, err := decode(file, Options{Ratio: 1, SmoothChroma: true, Accurate: rapid.Bool().Draw(t, "accurate")}, channels)
		if err != nil || distance(got, picture.Bytes()) > 14 {
			t.Fatalf("got %v, %v; want %v", got, err, picture.Bytes())
		}
		other, err := stdjpeg.Decode(strings.NewReader(file))
		if err != nil {
			t.Fatal(err)
		}
		repeated := status.Must(decode(file, Options{Ratio: 1, Accurate: true}, 3))
		for at := range height * width {
			want := color.RGBAModel.Convert(other.At(at%width, at/width)).(color.RGBA)
			if distance(repeated[3*at:][:3], []byte{want.R, want.G, want.B}) > 4 {
				t.Fatalf("pixel %d is %v, and the standard library has %v", at, repeated[3*at:][:3], want)
			}
		}
	})
}

// TensorFlow wrote the files from waves(19, 27, 3) at quality 80, and decoded them to the stored pixels.
func TestAgreesWithTensorFlowToTheByte(t *testing.T) {
	read := func(name string) string { return string(status.Must(os.ReadFile("testdata/" + name))) }
	if encode(waves(19, 27, 3), Settings{Quality: 80, XDensity: 300, YDensity: 300}) != read("sequential.jpg") {
		t.Error("the encoded file differs")
	}
	for _, name := range []string{"sequential.jpg", "progressive.jpg"} {
		var got []byte
		for _, options := range []Options{
			usual, {Ratio: 1, Accurate: true}, {Ratio: 2, SmoothChroma: true},
			{Ratio: 4, SmoothChroma: true}, {Ratio: 8, SmoothChroma: true},
		} {
			got = append(got, status.Must(decode(read(name), options, 3))...)
		}
		if string(got) != read("pixels.bin") {
			t.Errorf("the pixels of %s differ", name)
		}
	}
}

func TestWindowIsPartOfTheWhole(t *testing.T) {
	const height, width = 45, 52
	file := encode(waves(height, width, 3), Settings{Quality: 90})
	whole := status.Must(decode(file, usual, 3))
	rapid.Check(t, func(t *rapid.T) {
		top, left := rapid.IntRange(0, height-1).Draw(t, "top"), rapid.IntRange(0, width-1).Draw(t, "left")
		size := image.Pt(rapid.IntRange(1, width-left).Draw(t, "width"), rapid.IntRange(1, height-top).Draw(t, "height"))
		got := status.Must(decode(file, Options{Ratio: 1, SmoothChroma: true, Window: []int{top, left, size.Y, size.X}}, 3))
		for y := 0; y < size.Y && size.X > 2; y++ { // The outer columns may be smoothed less.
			if !bytes.HasPrefix(whole[3*((top+y)*width+left+1):], got[3*(y*size.X+1):][:3*(size.X-2)]) {
				t.Fatalf("row %d differs", y)
			}
		}
	})
}

func TestRestartMarkersResetTheLevel(t *testing.T) {
	// Two flat blocks, each of which says "63 above zero" and is followed by a marker.
	one := encode(tensor.Of(tensor.Shape{1, 1, 1}, byte(191)), Settings{Quality: 100})
	scan := strings.Index(one, "\xff\xda")
	headers := strings.Replace(one[:scan], "\x08\x00\x01\x00\x01\x01", "\x08\x00\x01\x00\x09\x01", 1)
	data := one[scan+10 : len(one)-2]
	got, err := decode(headers+"\xff\xdd\x00\x04\x00\x01"+one[scan:scan+10]+data+"\xff\xff\xd0"+data+"\xff\xd9", usual, 1)
	if err != nil || !bytes.Equal(got, bytes.Repeat([]byte{191}, 9)) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestCutFile(t *testing.T) {
	file := encode(waves(64, 16, 1), Settings{Quality: 90})
	whole, cut := status.Must(decode(file, usual, 1)), file[:len(file)-100]
	if _, err := decode(cut, usual, 1); !strings.Contains(fmt.Sprint(err), "cut short") {
		t.Errorf("got %v", err)
	}
	got := status.Must(decode(cut, Options{Ratio: 1, Partial: true}, 1))
	if !bytes.Equal(got[:256], whole[:256]) || got[len(got)-1] != 128 {
		t.Errorf("a recovered file must start right and end grey, got %v", got)
	}
}

func TestDamageGivesPixelsOrAnError(t *testing.T) {
	files := []string{
		encode(waves(19, 27, 3), Settings{Quality: 80}), string(status.Must(os.ReadFile("testdata/progressive.jpg"))),
	}
	before := buffer.InUse()
	for _, file := range files {
		for at := range len(file) {
			for _, value := range []byte{0, 0x13, 0xff} {
				changed := file[:at] + string([]byte{value}) + file[at+1:]
				if f, err := Open(changed); err == nil && f.Height*f.Width > 1<<12 {
					continue
				}
				_, err := decode(changed, Options{Ratio: 1 << (at % 4), SmoothChroma: true, Partial: true}, 3)
				if code := status.CodeOf(err); code != status.OK && code != status.InvalidArgument {
					t.Fatalf("with byte %d set to %#x: %v", at, value, err)
				}
			}
		}
	}
	if buffer.InUse() != before {
		t.Error("memory leaked")
	}
}

func BenchmarkMegapixel(b *testing.B) {
	picture, settings := waves(1024, 1024, 3), Settings{Quality: 90}
	file := encode(picture, settings)
	b.Run("decode", func(b *testing.B) {
		for b.Loop() {
			status.Must(decode(file, usual, 3))
		}
	})
	b.Run("encode", func(b *testing.B) {
		for b.Loop() {
			encode(picture, settings)
		}
	})
}
