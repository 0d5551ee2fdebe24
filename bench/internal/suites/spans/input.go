package spans

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"math"
	"sync"

	"github.com/magpie/magpie/bench/internal/jobs"
)

// A shape gives key i of n from the random number r.
type shape struct {
	name string
	key  func(r, i, n uint64) uint64
}

var shapes = []shape{
	{"random", func(r, _, _ uint64) uint64 { return r }},
	{"sorted", func(_, i, _ uint64) uint64 { return i }},
	{"reversed", func(_, i, n uint64) uint64 { return n - i }},
	{"nearly sorted", func(r, i, n uint64) uint64 { return choose(r%100 == 0, r/100%n, i) }},
	{"appended to", func(r, i, n uint64) uint64 { return choose(i >= n-n/100, r%n, i) }},
	{"few values", func(r, _, _ uint64) uint64 { return r % 16 }},
	{"half zeros", func(r, _, _ uint64) uint64 { return choose(r%2 == 0, 0, r) }},
	{"sentinel", func(r, _, n uint64) uint64 { return choose(r%100 == 0, math.MaxInt64, r/100%n) }},
	{"heavy tail", func(r, _, _ uint64) uint64 { return r >> (r % 64) }},
}

func choose(first bool, a, b uint64) uint64 {
	if first {
		return a
	}
	return b
}

// An input makes its keys when they are first needed, and shares them among rows.
type input[K cmp.Ordered] struct {
	name string
	keys func() []K
}

func (sh shape) generate(n int) []uint64 {
	keys := jobs.Random(n)
	for i, r := range keys {
		keys[i] = sh.key(r, uint64(i), uint64(n))
	}
	return keys
}

func (sh shape) integers(n int) input[uint64] {
	return input[uint64]{"integers, " + sh.name, sync.OnceValue(func() []uint64 { return sh.generate(n) })}
}

// strings are the integers in 16 hexadecimal digits, and so in the same order.
func (sh shape) strings(n int) input[string] {
	return input[string]{"strings, " + sh.name, sync.OnceValue(func() []string {
		raw := make([]byte, 0, 8*n)
		for _, k := range sh.generate(n) {
			raw = binary.BigEndian.AppendUint64(raw, k)
		}
		text, keys := hex.EncodeToString(raw), make([]string, n)
		for i := range keys {
			keys[i] = text[16*i:][:16]
		}
		return keys
	})}
}
