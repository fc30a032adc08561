package text

import (
	"encoding/base64"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/language"

	"libtfgo/runtime/base/status"
)

func randomText(random *rand.Rand, pieces ...string) (text string) {
	for range random.IntN(30) {
		text += pieces[random.IntN(len(pieces))]
	}
	return text
}

func TestChangingCaseAgreesWithTheCaser(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, change := range []*caseChange{toLower, toUpper} {
		caser := change.newCaser(language.Und)
		check := func(text string) {
			if got, want := string(change.appendUnicode(nil, text)), caser.String(validUTF8(text)); got != want {
				t.Fatalf("%q becomes %q, want %q", text, got, want)
			}
		}
		for r := range rune(0x20000) {
			if r < 0x3000 || unicode.In(r, unicode.Ll, unicode.Lu, unicode.Lt) {
				check("Az" + string(r))
			}
		}
		for range 500 {
			check(randomText(random, "@AZ[", "`az{", " ", "ß", "İ", "Σ", "É", "ﬁ", "語", "😀", "\xc1", "\u0345"))
		}
	}
	if got := string(toLower.appendASCII(nil, "\xc1\xdaABCDEFZ\xc1[")); got != "\xc1\xdaabcdefz\xc1[" {
		t.Errorf("bytes beyond ASCII must stay, got %q", got)
	}
}

func TestCountingCharacters(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		text := randomText(random, "a", "bcd", "é", "語", "😀")
		characters, count := []rune(text), random.IntN(40)
		if got := countStarts(text); got != utf8.RuneCountInString(text) {
			t.Fatalf("%q has %d starts", text, got)
		}
		offset, missing := skipCharacters(text, count)
		if text[:offset] != string(characters[:min(count, len(characters))]) || missing != max(count-len(characters), 0) {
			t.Fatalf("skipping %d characters of %q leads to %d, with %d missing", count, text, offset, missing)
		}
	}
}

// Long texts take the decoder's vector loop.
func TestBase64TakesOnlyItsAlphabet(t *testing.T) {
	for b := range 256 {
		for _, at := range []int{3, 40, 98} {
			text := strings.Repeat("Q", at) + string([]byte{byte(b)}) + strings.Repeat("w", 99-at)
			want, wantErr := base64.URLEncoding.DecodeString(text)
			var got []byte
			err := status.Try(func() { got = appendFromBase64(nil, text) })
			if (err == nil) != (wantErr == nil) || err == nil && string(got) != string(want) {
				t.Errorf("%q gives %q and %v, want %q and %v", text, got, err, want, wantErr)
			}
		}
	}
}
