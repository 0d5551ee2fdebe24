package profile_test

import (
	"testing"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/profile"
)

// BenchmarkMeasure gives the cost of one measured fork with nothing to do.
func BenchmarkMeasure(b *testing.B) {
	const batch = 1 << 14
	var halve func(*forkjoin.Task, int)
	halve = func(t *forkjoin.Task, splits int) {
		if splits > 0 {
			forkjoin.SplitDo(t, halve, splits/2, (splits-1)/2)
		}
	}
	fork := func(t *forkjoin.Task, n int) {
		for i := range n {
			if t.Go(func(*forkjoin.Task) error { return nil }); i%batch == batch-1 {
				t.Wait()
			}
		}
	}
	p := must(forkjoin.New(forkjoin.Config{Workers: 1}))
	defer p.Close()
	run := func(name string, fn func(*forkjoin.Task, int)) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			must(profile.Measure(b.Context(), p, func(t *forkjoin.Task) error { fn(t, b.N); return nil }))
		})
	}
	run("Split", halve)
	run("Go", fork)
}
