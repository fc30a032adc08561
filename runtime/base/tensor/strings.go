package tensor

import (
	"strings"

	"libtfgo/internal/limits"
	"libtfgo/runtime/base/buffer"
)

// DetachStrings copies the text of a new tensor whose strings were cut from a longer one. Otherwise a short string
// that is kept, in a table or anywhere else, would keep all of its source in memory. Other dtypes are left alone.
func (t *Tensor) DetachStrings() error {
	if t.dtype != String {
		return nil
	}
	texts, total := Data[string](t), 0
	for _, text := range texts {
		total += len(text)
	}
	if err := buffer.Check(total, 1); err != nil {
		return err
	}
	for len(texts) > 0 {
		count, size := 1, len(texts[0])
		for count < len(texts) && size+len(texts[count]) <= limits.SharedTextBytes {
			size += len(texts[count])
			count++
		}
		copyTogether(texts[:count], size)
		texts = texts[count:]
	}
	return nil
}

// copyTogether moves texts, whose lengths add up to size, into one allocation.
func copyTogether(texts []string, size int) {
	var joined strings.Builder
	joined.Grow(size)
	for i, text := range texts {
		if text == "" { // Even an empty string may point into its source.
			texts[i] = ""
			continue
		}
		joined.WriteString(text)
		texts[i] = joined.String()[joined.Len()-len(text):]
	}
}
