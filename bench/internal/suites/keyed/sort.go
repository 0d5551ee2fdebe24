package keyed

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
	"github.com/magpie/magpie/forkjoin/parallel"
)

// A sorting is one of magpie's sorts beside slices.SortFunc.
type sorting[E comparable] struct {
	in      input
	convert func(record) E
	compare func(a, b E) int
	magpie  func(context.Context, []E) error
}

func compareKeys(a, b record) int { return cmp.Compare(a.key, b.key) }

func byInteger(in input) sorting[record] {
	return sorting[record]{in, func(r record) record { return r }, compareKeys,
		func(ctx context.Context, s []record) error {
			return parallel.SortBy(ctx, s, func(r record) uint64 { return r.key })
		}}
}

func byComparison(in input) sorting[record] {
	so := byInteger(in)
	so.magpie = func(ctx context.Context, s []record) error { return parallel.SortFunc(ctx, s, compareKeys) }
	return so
}

type reading struct {
	key   float64
	value uint64
}

// byFloat has normally distributed keys, whose bits are far from evenly spread.
func byFloat(in input) sorting[reading] {
	return sorting[reading]{in,
		func(r record) reading { return reading{math.Erfinv(float64(int64(r.key)) / (1 << 63)), r.value} },
		func(a, b reading) int { return cmp.Compare(a.key, b.key) },
		func(ctx context.Context, s []reading) error {
			return parallel.SortBy(ctx, s, func(r reading) float64 { return r.key })
		}}
}

type named struct {
	key   string
	value uint64
}

func byString(in input) sorting[named] {
	return sorting[named]{in,
		func(r record) named { return named{"user-" + strconv.FormatUint(r.key, 10), r.value} },
		func(a, b named) int { return strings.Compare(a.key, b.key) },
		func(ctx context.Context, s []named) error {
			return parallel.SortBy(ctx, s, func(r named) string { return r.key })
		}}
}

// byMethod has so few keys that package slices takes linear time.
func byMethod(in input) sorting[named] {
	so := byString(in)
	so.convert = func(r record) named { return named{[]string{"GET", "POST", "PUT"}[r.key%3], r.value} }
	return so
}

// sampler returns a function that makes a sample of any sort.
func (so sorting[E]) sampler(measure meter) func(sort func([]E) error) harness.Sample {
	input := sync.OnceValue(func() []E {
		s := make([]E, len(so.in.records()))
		for i, r := range so.in.records() {
			s[i] = so.convert(r)
		}
		return s
	})
	return func(sort func([]E) error) harness.Sample {
		want := jobs.Digests(input(), so.in.n)
		return harness.Per(so.in.count, func() (figure float64, err error) {
			s := slices.Clone(input())
			figure = measure(func() {
				for part := range slices.Chunk(s, so.in.n) {
					err = cmp.Or(err, sort(part))
				}
			})
			return figure, cmp.Or(err, jobs.CheckSorted(s, want, so.compare))
		})
	}
}

func (so sorting[E]) workload(name string) harness.Workload {
	sample := so.sampler(timeOf)
	serial := harness.Serial(jobs.SerialGo, func() harness.Sample {
		return sample(func(s []E) error { slices.SortFunc(s, so.compare); return nil })
	})
	serial.MaxRounds = so.in.serialRounds()
	return harness.Workload{Name: name, About: fmt.Sprintf("%d records", so.in.n), Contenders: []harness.Contender{
		harness.OnContext(func(ctx context.Context) harness.Sample {
			return sample(func(s []E) error { return so.magpie(ctx, s) })
		}),
		serial,
	}}
}

func (so sorting[E]) memory(name string) harness.Workload {
	return so.in.memory(name, func(ctx context.Context) harness.Sample {
		return so.sampler(bytesOf)(func(s []E) error { return so.magpie(ctx, s) })
	})
}
