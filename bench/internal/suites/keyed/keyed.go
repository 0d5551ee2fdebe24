// Package keyed measures SortBy, GroupBy, ReduceBy, the selections and MergeFunc against serial Go.
package keyed

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"sync"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
)

// A record takes 16 bytes.
type record struct{ key, value uint64 }

const recordSize = 16

// A spread is a way to choose keys.
type spread struct {
	name string
	keys func(r *rand.Rand) func() uint64
}

func uniform(name string, n uint64) spread {
	return spread{name, func(r *rand.Rand) func() uint64 { return func() uint64 { return r.Uint64N(n) } }}
}

var (
	tenKeys  = uniform("ten keys", 10)
	fewKeys  = uniform("few keys", 1000)
	manyKeys = uniform("many keys", 1_000_000)
	distinct = uniform("distinct keys", math.MaxUint64)
	skewed   = spread{"skewed keys", func(r *rand.Rand) func() uint64 { return rand.NewZipf(r, 1.1, 1, 1_000_000).Uint64 }}
)

// An input is count slices of n records, end to end. A short call is timed on
// many slices, since the branch predictor would learn a single one.
type input struct {
	n, count int
	records  func() []record
}

func newInput(sp spread, n, count int) input {
	return input{n, count, sync.OnceValue(func() []record {
		next := sp.keys(rand.New(rand.NewPCG(1, 2)))
		s := make([]record, n*count)
		for i := range s {
			s[i] = record{jobs.Scramble(next(), 2), uint64(i)}
		}
		return s
	})}
}

// serialRounds bounds the rounds of a serial contender that may take a second.
func (in input) serialRounds() int {
	if in.n > 1_000_000 {
		return 3
	}
	return 0
}

// memory is a workload whose samples give the bytes allocated beside the result.
func (in input) memory(name string, prepare func(context.Context) harness.Sample) harness.Workload {
	return harness.Workload{
		Name: name, About: "bytes allocated beside the result, for each byte of input; all keys differ",
		Unit: harness.Count, MaxRounds: 1,
		Contenders: []harness.Contender{harness.OnContext(func(ctx context.Context) harness.Sample {
			return harness.Per(in.n*recordSize, prepare(ctx))
		})},
	}
}

// A meter returns a figure for one call of fn.
type meter func(fn func()) float64

// timeOf starts from a collected heap, so that no call pays for another's garbage.
func timeOf(fn func()) float64 {
	runtime.GC()
	return harness.Stopwatch(fn)
}

func bytesOf(fn func()) float64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	fn()
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc - before.TotalAlloc)
}

var shortLengths = []struct {
	name string
	n    int
}{{"tiny", 10}, {"small", 100}, {"short", 999}}

// A row is a workload with the limit on magpie's figure.
type row struct {
	harness.Workload
	limit float64 // on the time relative to serial Go, or on the bytes for each byte of input
	slack float64 // nanoseconds that are not counted
}

func rows(scale harness.Scale) []row {
	n := harness.Size(scale, 5_000_000, 10_000)
	few, many, skew, all := newInput(fewKeys, n, 1), newInput(manyKeys, n, 1), newInput(skewed, n, 1), newInput(distinct, n, 1)
	rs := []row{
		{byInteger(all).workload("SortBy integer"), 0.07, 0},
		{byFloat(all).workload("SortBy float"), 0.12, 0},
		{byString(newInput(distinct, n/10, 1)).workload("SortBy string"), 0.3, 0},
		{byComparison(all).workload("SortFunc"), 0.38, 0},
		{byMethod(newInput(distinct, n/5, 1)).workload("SortBy three strings"), 1.25, 0},
		{nth(all), 0.1, 0},
		{top(all), 0.03, 0},
		{merge(all), 1, 0},
		{reducing.workload(manyKeys.name, many), 0.11, 0},
		{reducing.workload(fewKeys.name, few), 0.6, 0},
		{reducing.workload(skewed.name, skew), 0.6, 0},
		{grouping.workload(manyKeys.name, many), 0.25, 0},
		{grouping.workload(fewKeys.name, few), 0.5, 0},
		{grouping.workload(skewed.name, skew), 0.5, 0},
		{byInteger(all).memory("SortBy memory"), 3, 0},
		{reducing.memory(all), 3, 0},
		{grouping.memory(all), 3, 0},
		{wideTotals(newInput(uniform("", 30_000), 2*n, 1)), 0.25, 0},
	}
	for _, length := range shortLengths {
		for _, sp := range []spread{tenKeys, distinct} {
			in, name := newInput(sp, length.n, max(n/100/length.n, 1)), length.name+", "+sp.name
			for _, w := range []harness.Workload{
				byInteger(in).workload("SortBy, " + name), reducing.workload(name, in), grouping.workload(name, in),
			} {
				rs = append(rs, row{w, 1.25, 1000})
			}
		}
	}
	return rs
}

func (r row) target() harness.Target {
	ours := harness.Median(r.Name, "magpie", 2)
	if r.Unit == harness.Count {
		return harness.AtMost(r.limit, r.Name+", relative to the input", ours)
	}
	what := r.Name + " on 2 workers, time relative to " + jobs.SerialGo
	if r.slack > 0 {
		what += fmt.Sprintf(", less %.0f ns", r.slack)
	}
	counted := func(res harness.Results) float64 { return max(ours(res)-r.slack, 0) }
	return harness.AtMost(r.limit, what, harness.Ratio(counted, harness.Median(r.Name, jobs.SerialGo, 1)))
}

func Suite() harness.Suite {
	s := harness.Suite{
		Name:  "keyed",
		About: "sorting, grouping and reducing by key, selecting and merging, against package slices and a map",
		Workloads: func(scale harness.Scale) (ws []harness.Workload) {
			for _, r := range rows(scale) {
				r.Workers = []int{2}
				ws = append(ws, r.Workload)
			}
			return ws
		},
	}
	for _, r := range rows(harness.Small) {
		s.Targets = append(s.Targets, r.target())
	}
	return s
}
