package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/parallel"
)

const packageSlices = "package slices"

func init() {
	speedUp := func(workload string) target {
		return atLeast(1.7, workload+" on 2 workers, speed-up over package slices",
			ratio(median(workload, packageSlices, 1), median(workload, "magpie", 2)))
	}
	register(suite{
		name:  "sort",
		about: "the three sorts on random input",
		workloads: func(small bool) []workload {
			n, m := size(small, 5_000_000, 5000), size(small, 500_000, 5000)
			numbers := numberSort.random(n)
			numbers.contenders = append(numbers.contenders, rayonSort(n))
			return []workload{numbers, stringSort.random(m), structSort.random(m), stableSort.random(m)}
		},
		targets: []target{
			atMost(1, "Sort uint64 on 2 workers, time relative to Rayon",
				ratio(median(numberSort.name, "magpie", 2), median(numberSort.name, rayon.name, 2))),
			speedUp(stringSort.name), speedUp(structSort.name), speedUp(stableSort.name),
		},
	})
}

// A sorting is one of magpie's sorts beside its counterpart in package slices.
type sorting[E any] struct {
	name    string
	element func(key uint64, i int) E
	magpie  func(context.Context, []E) error
	serial  func([]E)
	check   func(a, b E) int // the order that the result must be in
}

type keyed struct {
	key   uint64
	index int
	label string
}

func newKeyed(key uint64, i int) keyed { return keyed{key, i, "label"} }
func compareKeys(a, b keyed) int       { return cmp.Compare(a.key, b.key) }

var (
	numberSort = sorting[uint64]{
		name:    "Sort uint64",
		element: func(key uint64, _ int) uint64 { return key },
		magpie:  parallel.Sort[[]uint64],
		serial:  slices.Sort[[]uint64],
		check:   cmp.Compare[uint64],
	}
	stringSort = sorting[string]{
		name: "Sort strings",
		element: func(key uint64, _ int) string {
			digits := strconv.FormatUint(key, 36)
			return "0000000000000"[len(digits):] + digits // in the order of the keys
		},
		magpie: parallel.Sort[[]string],
		serial: slices.Sort[[]string],
		check:  cmp.Compare[string],
	}
	structSort = sorting[keyed]{
		name:    "SortFunc structs",
		element: newKeyed,
		magpie:  func(ctx context.Context, s []keyed) error { return parallel.SortFunc(ctx, s, compareKeys) },
		serial:  func(s []keyed) { slices.SortFunc(s, compareKeys) },
		check:   compareKeys,
	}
	stableSort = sorting[keyed]{
		name:    "SortStableFunc structs",
		element: newKeyed,
		magpie:  func(ctx context.Context, s []keyed) error { return parallel.SortStableFunc(ctx, s, compareKeys) },
		serial:  func(s []keyed) { slices.SortStableFunc(s, compareKeys) },
		check:   func(a, b keyed) int { return cmp.Or(compareKeys(a, b), a.index-b.index) },
	}
)

// onContext is a contender whose sample is made for a context with a pool.
func onContext(prepare func(context.Context) sample) contender {
	return onPool("magpie", func(p *forkjoin.Pool) sample {
		return prepare(forkjoin.WithPool(context.Background(), p))
	})
}

// seriallyAs is a contender that needs nothing from its environment.
func seriallyAs(name string, prepare func() sample) contender {
	return contender{name: name, serial: true, start: func(*env) (sample, error) { return prepare(), nil }}
}

func (so sorting[E]) random(n int) workload {
	return workload{
		name:       so.name,
		about:      fmt.Sprintf("%d random elements", n),
		contenders: so.contenders(n, 1, randomKeys),
	}
}

// contenders sort count different slices of n elements, and give the time for
// one. Repeating one short slice would let the branch predictor learn it.
func (so sorting[E]) contenders(n, count int, shape keyShape) []contender {
	input := sync.OnceValue(func() []E {
		s := make([]E, n*count)
		for i, r := range splitmix64(len(s)) {
			s[i] = so.element(shape.key(r, uint64(i%n), uint64(n)), i)
		}
		return s
	})
	// Where a buffer lies in memory can change a time by a tenth, so share one.
	buffer := sync.OnceValue(func() []E { return make([]E, n*count) })
	measure := func(sort func([]E) error) sample {
		s := buffer()
		return per(count, func() (ns float64, err error) {
			copy(s, input())
			ns = stopwatch(func() {
				for part := range slices.Chunk(s, n) {
					err = cmp.Or(err, sort(part))
				}
			})
			for part := range slices.Chunk(s, n) {
				if err == nil && !slices.IsSortedFunc(part, so.check) {
					err = errors.New("wrong result: not sorted")
				}
			}
			return ns, err
		})
	}
	return []contender{
		onContext(func(ctx context.Context) sample {
			return measure(func(s []E) error { return so.magpie(ctx, s) })
		}),
		seriallyAs(packageSlices, func() sample {
			return measure(func(s []E) error { so.serial(s); return nil })
		}),
	}
}
