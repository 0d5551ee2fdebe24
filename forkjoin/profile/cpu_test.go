package profile_test

import (
	"bytes"
	"context"
	"runtime/pprof"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	gprof "github.com/google/pprof/profile"
	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var burnt atomic.Uint64

func burn() {
	x := uint64(1)
	for range 100_000 {
		x = x*6364136223846793005 + 1
	}
	burnt.Add(x)
}

// A sample's stack says which labels it should have.
func burnForAnn() { burn() }
func burnForBob() { burn() }
func burnForCat() { burn() }

func burnTree(t *forkjoin.Task, depth int, leaf func()) {
	if depth == 0 {
		leaf()
		return
	}
	half := func(t *forkjoin.Task) { burnTree(t, depth-1, leaf) }
	t.Go(func(*forkjoin.Task) error { leaf(); return nil })
	forkjoin.Do(t, half, half)
}

func TestSamplesOfTaskCodeHaveTheirLabels(t *testing.T) {
	if testing.Short() {
		t.Skip("takes a CPU profile")
	}
	p := testenv.Start(t, forkjoin.New, forkjoin.Config{Name: "p", Workers: 4})
	e := newExecutor(t, "e", executor.Fixed(1))
	run := func(ctx context.Context, leaf func()) {
		assert.NoError(t, p.Do(ctx, func(t *forkjoin.Task) error { burnTree(t, 5, leaf); return nil }))
	}
	loads := []func(){
		func() { run(user("ann"), burnForAnn) },
		func() { run(user("bob"), burnForBob) },
		func() {
			get(must(executor.Submit(user("cat"), e, func(context.Context) (int, error) {
				for range 30 {
					burnForCat()
				}
				return 0, nil
			}, executor.WithName("job"))))
		},
	}
	labels := map[string]string{
		"burnForAnn": "pool=p user=ann",
		"burnForBob": "pool=p user=bob",
		"burnForCat": "pool=e task=job user=cat",
	}

	var right, total int64
	seen := make(map[string]bool)
	for round := 0; total < 150 || len(seen) < len(labels); round++ {
		require.Less(t, round, 60, "too few samples")
		for _, s := range cpuProfile(t, 500*time.Millisecond, loads).Sample {
			for fn, want := range labels {
				if slices.Contains(stackOf(s), fn) {
					seen[fn] = true
					if total += s.Value[0]; labelsOf(s) == want {
						right += s.Value[0]
					}
				}
			}
		}
	}
	t.Logf("%d of %d samples have the right labels; %d steals", right, total, p.Stats().Steals)
	assert.GreaterOrEqual(t, 100*right, 99*total)
	assert.Positive(t, p.Stats().Steals)
}

// cpuProfile repeats each load on a goroutine of its own for d.
func cpuProfile(t *testing.T, d time.Duration, loads []func()) *gprof.Profile {
	var buf bytes.Buffer
	if err := pprof.StartCPUProfile(&buf); err != nil {
		t.Skip(err) // go test -cpuprofile
	}
	var wg sync.WaitGroup
	for _, load := range loads {
		wg.Go(func() {
			for start := time.Now(); time.Since(start) < d; {
				load()
			}
		})
	}
	wg.Wait()
	pprof.StopCPUProfile()
	return must(gprof.Parse(&buf))
}
