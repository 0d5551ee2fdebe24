package keyed

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
	"github.com/magpie/magpie/forkjoin/parallel"
)

// A picking gets something from a slice of records, which it may rearrange.
type picking func(ctx context.Context, s []record) ([]record, error)

// pickings is a workload in which both contenders must pick the same keys.
func pickings(name string, in input, records func() []record, magpie, serial picking) harness.Workload {
	agree := jobs.Agreeing[uint64]()
	sample := func(ctx context.Context, pick picking) harness.Sample {
		return func() (ns float64, err error) {
			s := slices.Clone(records())
			ns = timeOf(func() { s, err = pick(ctx, s) })
			var digest uint64
			for _, r := range s {
				digest = 31*digest + r.key
			}
			return ns, cmp.Or(err, agree(digest))
		}
	}
	peer := harness.Serial(jobs.SerialGo, func() harness.Sample { return sample(context.Background(), serial) })
	peer.MaxRounds = in.serialRounds()
	return harness.Workload{Name: name, About: fmt.Sprintf("%d records", in.n), Contenders: []harness.Contender{
		harness.OnContext(func(ctx context.Context) harness.Sample { return sample(ctx, magpie) }), peer,
	}}
}

func bySorting(lo, hi int) picking {
	return func(_ context.Context, s []record) ([]record, error) {
		slices.SortFunc(s, compareKeys)
		return s[lo:hi], nil
	}
}

// nth finds the median, which serial Go sorts for.
func nth(in input) harness.Workload {
	n := in.n / 2
	return pickings("NthFunc", in, in.records, func(ctx context.Context, s []record) ([]record, error) {
		return s[n : n+1], parallel.NthFunc(ctx, s, n, compareKeys)
	}, bySorting(n, n+1))
}

// top finds the first hundred, which serial Go sorts for.
func top(in input) harness.Workload {
	const k = 100
	return pickings("TopFunc", in, in.records, func(ctx context.Context, s []record) ([]record, error) {
		return parallel.TopFunc(ctx, s, k, compareKeys)
	}, bySorting(0, k))
}

// merge merges two sorted halves, which serial Go does with a loop.
func merge(in input) harness.Workload {
	mid := in.n / 2
	halves := sync.OnceValue(func() []record {
		s := slices.Clone(in.records())
		slices.SortFunc(s[:mid], compareKeys)
		slices.SortFunc(s[mid:], compareKeys)
		return s
	})
	return pickings("MergeFunc", in, halves, func(ctx context.Context, s []record) ([]record, error) {
		return parallel.MergeFunc(ctx, s[:mid], s[mid:], compareKeys)
	}, func(_ context.Context, s []record) ([]record, error) {
		a, b, out := s[:mid], s[mid:], make([]record, 0, len(s))
		for len(a) > 0 && len(b) > 0 {
			if compareKeys(b[0], a[0]) < 0 {
				out, b = append(out, b[0]), b[1:]
			} else {
				out, a = append(out, a[0]), a[1:]
			}
		}
		return append(append(out, a...), b...), nil
	})
}
