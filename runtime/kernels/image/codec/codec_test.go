package codec

import (
	"bytes"
	"image"
	"image/color"
	"image/gif"
	"image/png"
	"testing"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
)

// redAndClear returns a PNG and a GIF of two pixels, with a palette.
func redAndClear() (asPNG, asGIF string) {
	picture := image.NewPaletted(image.Rect(0, 0, 2, 1), color.Palette{color.NRGBA{255, 0, 0, 255}, color.NRGBA{}})
	picture.Pix[1] = 1
	var first, second bytes.Buffer
	status.Check(png.Encode(&first, picture))
	status.Check(gif.Encode(&second, picture, nil))
	return first.String(), second.String()
}

func TestChannelsOfAPalette(t *testing.T) {
	file, _ := redAndClear()
	for channels, want := range map[int][]byte{0: {255, 0, 0, 255, 0, 0, 0, 0}, 1: {76, 0}, 3: {255, 0, 0, 0, 0, 0}} {
		frames := status.Must(Decode(parallel.Team{}, file, Options{Channels: channels}))
		if !bytes.Equal(frames.Bytes(), want) {
			t.Errorf("with %d channels: got %v, want %v", channels, frames.Bytes(), want)
		}
		frames.Release()
	}
}

func TestCutFilesAreInvalid(t *testing.T) {
	asPNG, asGIF := redAndClear()
	before := buffer.InUse()
	for _, file := range []string{asPNG, asGIF} {
		for length := range len(file) {
			if _, err := Decode(parallel.Team{}, file[:length], Options{}); status.CodeOf(err) != status.InvalidArgument {
				t.Errorf("%d bytes of a %s: got %v", length, FormatOf(file), err)
			}
		}
	}
	if buffer.InUse() != before {
		t.Error("memory leaked")
	}
}

func TestCancellationIsNotReportedAsDamage(t *testing.T) {
	team := parallel.Team{Cancel: new(cancel.Manager)}
	team.Cancel.Cancel(status.Errorf(status.Cancelled, "the run was cancelled"))
	asPNG, asGIF := redAndClear()
	for _, file := range []string{asPNG, asGIF} {
		for _, firstFrame := range []bool{false, true} {
			if _, err := Decode(team, file, Options{FirstFrame: firstFrame}); status.CodeOf(err) != status.Cancelled {
				t.Errorf("a %s: got %v", FormatOf(file), err)
			}
		}
	}
}
