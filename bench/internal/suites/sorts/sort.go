// Package sorts measures package parallel's sorts.
package sorts

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
	"github.com/magpie/magpie/bench/internal/peers"
	"github.com/magpie/magpie/forkjoin/parallel"
)

const packageSlices = "package slices"

func Random() harness.Suite {
	speedUp := func(workload string) harness.Target {
		return harness.AtLeast(1.7, workload+" on 2 workers, speed-up over package slices",
			harness.Ratio(harness.Median(workload, packageSlices, 1), harness.Median(workload, "magpie", 2)))
	}
	return harness.Suite{
		Name:  "sort",
		About: "the three sorts on random input",
		Workloads: func(scale harness.Scale) []harness.Workload {
			n, m := harness.Size(scale, 5_000_000, 5000), harness.Size(scale, 500_000, 5000)
			numbers := numberSort.random(n)
			numbers.Contenders = append(numbers.Contenders, peers.Sorts(n)...)
			return []harness.Workload{numbers, stringSort.random(m), structSort.random(m), stableSort.random(m)}
		},
		Targets: []harness.Target{
			harness.AtMost(0.4, "Sort uint64 on 2 workers, time relative to Rayon",
				harness.Ratio(harness.Median(numberSort.name, "magpie", 2), harness.Median(numberSort.name, peers.Rayon.Name, 2))),
			harness.AtMost(1, "Sort uint64 on 2 workers, time relative to ips4o",
				harness.Ratio(harness.Median(numberSort.name, "magpie", 2), harness.Median(numberSort.name, "ips4o", 2))),
			speedUp(stringSort.name), speedUp(structSort.name), speedUp(stableSort.name),
		},
	}
}

// A sorting is one of magpie's sorts beside its counterpart in package slices.
type sorting[E comparable] struct {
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

func compareKeys(a, b keyed) int { return cmp.Compare(a.key, b.key) }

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

func (so sorting[E]) random(n int) harness.Workload {
	return harness.Workload{
		Name:       so.name,
		About:      fmt.Sprintf("%d random elements", n),
		Contenders: so.contenders(n, 1, randomKeys),
	}
}

// contenders sort count different slices of n elements, and give the time for
// one. Repeating one short slice would let the branch predictor learn it.
func (so sorting[E]) contenders(n, count int, shape keyShape) []harness.Contender {
	input := sync.OnceValue(func() []E {
		s := make([]E, n*count)
		for i, r := range jobs.Random(len(s)) {
			s[i] = so.element(shape.key(r, uint64(i%n), uint64(n)), i)
		}
		return s
	})
	digests := sync.OnceValue(func() []uint64 { return jobs.Digests(input(), n) })
	// Where a buffer lies in memory can change a time by a tenth, so share one.
	buffer := sync.OnceValue(func() []E { return make([]E, n*count) })
	measure := func(sort func([]E) error) harness.Sample {
		s := buffer()
		return harness.Per(count, func() (ns float64, err error) {
			copy(s, input())
			ns = harness.Stopwatch(func() {
				for part := range slices.Chunk(s, n) {
					err = cmp.Or(err, sort(part))
				}
			})
			return ns, cmp.Or(err, jobs.CheckSorted(s, digests(), so.check))
		})
	}
	return []harness.Contender{
		harness.OnContext(func(ctx context.Context) harness.Sample {
			return measure(func(s []E) error { return so.magpie(ctx, s) })
		}),
		harness.Serial(packageSlices, func() harness.Sample {
			return measure(func(s []E) error { so.serial(s); return nil })
		}),
	}
}
