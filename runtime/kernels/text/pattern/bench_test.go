package pattern

import (
	"regexp"
	"strings"
	"testing"

	"libtfgo/runtime/base/status"
)

func BenchmarkPunctuation(b *testing.B) {
	const source = `[!-/:-@]`
	text := strings.Repeat("Some words, and then a few more. ", 30)
	b.Run("own", func(b *testing.B) {
		matcher := status.Must(Compile(source)).Matcher()
		defer matcher.Release()
		for b.Loop() {
			matcher.Each(text, func(int, int) bool { return true })
		}
	})
	b.Run("regexp", func(b *testing.B) {
		standard := regexp.MustCompile(source)
		for b.Loop() {
			standard.FindAllStringIndex(text, -1)
		}
	})
}
