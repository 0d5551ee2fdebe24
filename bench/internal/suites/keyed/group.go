package keyed

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"unsafe"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
	"github.com/magpie/magpie/forkjoin/parallel"
)

// A collation gathers a value of type V for each key, with magpie or with a map.
type collation[V any] struct {
	name   string
	magpie func(context.Context, []record) ([]uint64, []V, error)
	serial func([]record) map[uint64]V
	digest func(V) uint64
	copies int // of the input, that the result holds
}

var reducing = collation[uint64]{
	name: "ReduceBy",
	magpie: func(ctx context.Context, s []record) ([]uint64, []uint64, error) {
		return parallel.ReduceBy(ctx, s,
			func(r record) (uint64, uint64) { return r.key, r.value },
			func(a, b uint64) uint64 { return a + b })
	},
	serial: func(s []record) map[uint64]uint64 {
		sums := map[uint64]uint64{}
		for _, r := range s {
			sums[r.key] += r.value
		}
		return sums
	},
	digest: func(sum uint64) uint64 { return sum },
}

var grouping = collation[[]record]{
	name: "GroupBy",
	magpie: func(ctx context.Context, s []record) ([]uint64, [][]record, error) {
		return parallel.GroupBy(ctx, s, func(r record) uint64 { return r.key })
	},
	serial: func(s []record) map[uint64][]record {
		groups := map[uint64][]record{}
		for _, r := range s {
			groups[r.key] = append(groups[r.key], r)
		}
		return groups
	},
	digest: func(group []record) (d uint64) {
		for _, r := range group {
			d = 31*d + r.value
		}
		return d
	},
	copies: 1,
}

// sample measures collate on each slice of the input. Off the clock, it passes
// check the digest of the results.
func (c collation[V]) sample(in input, measure meter, collate func([]record) (iter.Seq2[uint64, V], error), check func(uint64) error) harness.Sample {
	records := in.records()
	return harness.Per(in.count, func() (figure float64, err error) {
		results := make([]iter.Seq2[uint64, V], in.count)
		figure = measure(func() {
			for i := 0; i < in.count && err == nil; i++ {
				results[i], err = collate(records[i*in.n:][:in.n])
			}
		})
		if err != nil {
			return 0, err
		}
		var sum uint64
		for _, result := range results {
			for key, v := range result {
				sum += jobs.Scramble(key^c.digest(v), 1)
			}
		}
		return figure, check(sum)
	})
}

func (c collation[V]) withMagpie(ctx context.Context) func([]record) (iter.Seq2[uint64, V], error) {
	return func(s []record) (iter.Seq2[uint64, V], error) {
		keys, values, err := c.magpie(ctx, s)
		return func(yield func(uint64, V) bool) {
			for i := 0; i < len(keys) && yield(keys[i], values[i]); i++ {
			}
		}, err
	}
}

func (c collation[V]) workload(name string, in input) harness.Workload {
	agree := jobs.Agreeing[uint64]()
	serial := harness.Serial(jobs.SerialGo, func() harness.Sample {
		return c.sample(in, timeOf, func(s []record) (iter.Seq2[uint64, V], error) { return maps.All(c.serial(s)), nil }, agree)
	})
	serial.MaxRounds = in.serialRounds()
	return harness.Workload{Name: c.name + ", " + name, About: fmt.Sprintf("%d records", in.n), Contenders: []harness.Contender{
		harness.OnContext(func(ctx context.Context) harness.Sample { return c.sample(in, timeOf, c.withMagpie(ctx), agree) }),
		serial,
	}}
}

// memory needs an input whose keys all differ, which gives the result's size.
func (c collation[V]) memory(in input) harness.Workload {
	result := in.n * (8 + int(unsafe.Sizeof(*new(V))) + c.copies*recordSize)
	extra := func(fn func()) float64 { return bytesOf(fn) - float64(result) }
	return in.memory(c.name+" memory", func(ctx context.Context) harness.Sample {
		return c.sample(in, extra, c.withMagpie(ctx), jobs.Agreeing[uint64]())
	})
}

// wideTotals is the memory of a ReduceBy with many more elements than keys.
func wideTotals(in input) harness.Workload {
	type total [8]uint64
	w := in.memory("ReduceBy memory, wide values", func(ctx context.Context) harness.Sample {
		return func() (bytes float64, err error) {
			records, totals := in.records(), []total(nil)
			bytes = bytesOf(func() {
				_, totals, err = parallel.ReduceBy(ctx, records,
					func(r record) (uint64, total) { return r.key, total{1} },
					func(a, b total) total { a[0] += b[0]; return a })
			})
			count := 0
			for _, t := range totals {
				count += int(t[0])
			}
			return bytes, cmp.Or(err, harness.Expect(count, len(records)))
		}
	})
	w.About = "bytes allocated for each byte of input; 30,000 keys with values of 64 bytes"
	return w
}
