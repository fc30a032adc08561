package text

import (
	"slices"
	"strings"

	"github.com/segmentio/asm/base64"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/kernels/internal/textual"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "EncodeBase64", New: newEncodeBase64},
		op.Def{Name: "DecodeBase64", New: func(*op.Attrs) op.Kernel { return rewriting(appendFromBase64) }},
	)
}

func newEncodeBase64(a *op.Attrs) op.Kernel {
	encoding := base64.RawURLEncoding
	if a.Bool("pad") {
		encoding = base64.URLEncoding
	}
	return rewriting(func(dst []byte, text string) []byte {
		start, size := len(dst), encoding.EncodedLen(len(text))
		dst = slices.Grow(dst, size)[:start+size]
		encoding.Encode(dst[start:], textual.Bytes(text))
		return dst
	})
}

func appendFromBase64(dst []byte, text string) []byte {
	encoding := base64.RawURLEncoding
	if len(text)%4 == 0 {
		encoding = base64.URLEncoding
	}
	start, most := len(dst), encoding.DecodedLen(len(text))
	dst = slices.Grow(dst, most)[:start+most]
	size, err := encoding.Decode(dst[start:], textual.Bytes(text))
	// The decoder skips line ends, and in long texts takes a slash for an underscore.
	if err != nil || strings.Contains(text, "/") || strings.Contains(text, "\r") || strings.Contains(text, "\n") {
		status.Refusef("%.100q is not web-safe base64, which has - and _ in place of + and /", text)
	}
	return dst[:start+size]
}
