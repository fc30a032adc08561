package prim

import (
	"math/bits"

	"libtfgo/runtime/base/buffer"
)

// minDigitSort items repay the tables of sortByDigits.
const minDigitSort = 256

// sortByDigits sorts by the two leading digits of the keys' range, without comparing. That leaves short runs to order.
func sortByDigits(items []ranked) {
	const maxDigitBits = 11
	least, greatest := items[0].key, items[0].key
	for _, item := range items {
		least, greatest = min(least, item.key), max(greatest, item.key)
	}
	digitBits := min(bits.Len(uint(len(items))), maxDigitBits)
	shift := max(bits.Len64(greatest-least)-2*digitBits, 0)
	spare, places := buffer.NewScratch[ranked](len(items)), buffer.NewScratch[int](1<<digitBits)
	defer spare.Free()
	defer places.Free()
	dealByDigit(spare.Data, items, places.Data, least, shift)
	dealByDigit(items, spare.Data, places.Data, least, shift+digitBits)
	for start, end := 0, 1; end <= len(items); end++ {
		if end < len(items) && (items[end].key-least)>>(shift&63) == (items[start].key-least)>>(shift&63) {
			continue
		}
		if run := items[start:end]; len(run) > 1 {
			order(run, 0, len(run), 2*bits.Len(uint(len(run))))
		}
		start = end
	}
}

// dealByDigit copies src to dst in the order of one digit, and keeps the order of equals. Places has room for each
// value of the digit.
func dealByDigit(dst, src []ranked, places []int, least uint64, shift int) {
	mask := uint64(len(places) - 1)
	clear(places)
	for _, item := range src {
		places[(item.key-least)>>(shift&63)&mask]++
	}
	total := 0
	for digit, count := range places {
		places[digit], total = total, total+count
	}
	for _, item := range src {
		place := &places[(item.key-least)>>(shift&63)&mask]
		dst[*place] = item
		*place++
	}
}
