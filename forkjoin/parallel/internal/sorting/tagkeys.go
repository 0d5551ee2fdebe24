package sorting

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

// wordKeys are keys that are words.
type wordKeys []uint64

func (keys wordKeys) compare(i, j uint64) int { return cmp.Compare(keys[i], keys[j]) }

func (keys wordKeys) tag(tags []uint64, index uint64, _ int) (int, bool) {
	least, most := ^uint64(0), uint64(0)
	for _, tag := range tags {
		w := keys[tag&index]
		least, most = min(least, w), max(most, w)
	}
	shift := uint(bits.LeadingZeros64(most - least))
	for i, tag := range tags {
		tags[i] = (keys[tag&index]-least)<<(shift&63)&^index | tag&index
	}
	return 0, int(shift) >= bits.Len64(index)
}

// stringKeys are keys that are strings. A tag reads a string as a number whose
// digits are just the bytes that occur. Text uses few, so a tag holds two or three
// times as many as it would whole, and the tags are spread more evenly.
type stringKeys []string

// maxDigits is the most bytes of a string in one tag.
const maxDigits = 14

func (keys stringKeys) compare(i, j uint64) int { return strings.Compare(keys[i], keys[j]) }

func (keys stringKeys) tag(tags []uint64, index uint64, skip int) (int, bool) {
	// Keys tie on more bytes than they have only if they are equal.
	if len(keys[tags[0]&index]) < skip {
		return 0, true
	}
	a := keys.survey(tags, index, skip)
	var digits [256]uint16 // 0 stands for the end of a string
	base := uint64(1)
	for b, used := range a.used {
		digits[b] = uint16(base)
		base += uint64(control.Bit(used))
	}
	if base == 1 {
		return 0, true
	}

	// Each place has a weight, and the sum must fit above the index.
	var weights [maxDigits]uint64
	n := 0
	for w, room := uint64(1), ^index/(index+1)/base; n < maxDigits && w <= room; w *= base {
		n++
		weights[maxDigits-n] = w * (index + 1)
	}
	from := skip + len(a.prefix)
	places := weights[maxDigits-n:]
	for i, tag := range tags {
		tag &= index
		x := keys[tag][from:]
		for j, w := range places[:min(len(x), len(places))] {
			tag += w * uint64(digits[x[j]])
		}
		tags[i] = tag
	}
	return from + n, false
}

// A head is a word that has the first headBytes bytes of a string, and then 1 more than
// their number, or 2 more if the string goes on. A lesser string has no greater head.
const headBytes = 7

func headOf(x string) uint64 { return leadingBytes(x)&^0xff | uint64(min(len(x), headBytes+1)+1) }

func isCut(head uint64) bool { return uint8(head) == headBytes+2 }

// headedKeys are strings that share a prefix, with the heads of what follows it. The
// bytes of a string are a cache miss away, and are read only if its head ties.
type headedKeys struct {
	heads   wordKeys
	strings stringKeys
	prefix  int
}

func (keys headedKeys) compare(i, j uint64) int {
	if c := keys.heads.compare(i, j); c != 0 || !isCut(keys.heads[i]) {
		return c
	}
	return keys.strings.compare(i, j)
}

func (keys headedKeys) tag(tags []uint64, index uint64, skip int) (int, bool) {
	head := keys.heads[tags[0]&index]
	if slices.ContainsFunc(tags, func(tag uint64) bool { return keys.heads[tag&index] != head }) {
		keys.heads.tag(tags, index, 0)
		return 0, false
	}
	if !isCut(head) {
		return 0, true
	}
	return keys.strings.tag(tags, index, max(skip, keys.prefix+headBytes))
}

// An alphabet describes some strings: the prefix that they share, and a set that
// has the next maxDigits bytes of each.
type alphabet struct {
	prefix string
	used   [256]bool
}

// survey returns the alphabet of the tags' keys, less their first skip bytes.
func (keys stringKeys) survey(tags []uint64, index uint64, skip int) alphabet {
	a := alphabet{prefix: keys[tags[0]&index][skip:]}
	for _, tag := range tags {
		a.add(keys[tag&index][skip:])
	}
	return a
}

func (a *alphabet) add(x string) {
	if shared := sharedPrefix(a.prefix, x); len(shared) < len(a.prefix) {
		a.use(a.prefix[len(shared):])
		a.prefix = shared
	}
	a.use(x[len(a.prefix):])
}

func (a *alphabet) use(x string) {
	for i := range min(len(x), maxDigits) {
		a.used[x[i]] = true
	}
}

// sharedPrefix returns the longest prefix of a that b starts with.
func sharedPrefix(a, b string) string {
	if a == "" || strings.HasPrefix(b, a) {
		return a
	}
	i := 0
	for i < len(b) && a[i] == b[i] {
		i++
	}
	return a[:i]
}
