package forkjoin_test

import (
	"context"
	"iter"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
)

type completion struct {
	index int
	err   error
}

func collect(seq iter.Seq2[int, error]) (all []completion) {
	for i, err := range seq {
		all = append(all, completion{i, err})
	}
	return all
}

// settleAfter returns a future that settles with err after the given number of seconds.
func settleAfter(seconds time.Duration, err error) *future {
	p, f := forkjoin.NewPromise[int]()
	time.AfterFunc(seconds*time.Second, func() {
		if err != nil {
			p.Reject(err)
		} else {
			p.Resolve(0)
		}
	})
	return f
}

func TestCompletedYieldsInTheOrderOfSettling(t *testing.T) {
	eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
		check := func(*task) error {
			last := settleAfter(3, nil)
			seq := forkjoin.Completed(bg, last, settleAfter(1, errBoom), resolved(0), settleAfter(2, nil), last)
			assert.Equal(t, []completion{{2, nil}, {1, errBoom}, {3, nil}, {0, nil}, {4, nil}}, collect(seq))
			assert.Len(t, collect(seq), 5, "a second pass")
			return nil
		}
		check(nil)
		assert.NoError(t, p.Do(bg, check))
	}, 1)
}

func TestCompletedKeepsTheOrderForASlowReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var order []int
		for i := range forkjoin.Completed(bg, settleAfter(3, nil), settleAfter(1, nil), settleAfter(2, nil)) {
			order = append(order, i)
			time.Sleep(time.Minute)
		}
		assert.Equal(t, []int{1, 2, 0}, order)
	})
}

func TestCompletedStopsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(bg, 2*time.Second)
		defer cancel()
		late := settleAfter(3, nil)
		got := collect(forkjoin.Completed(ctx, late, settleAfter(1, nil), late))
		assert.Equal(t, []completion{{1, nil}, {-1, context.DeadlineExceeded}}, got)
		assertValue(t, 0, late)
	})
}

func TestCompletedObservesOnlyWhatItYields(t *testing.T) {
	eachPool(t, func(t *testing.T, p *forkjoin.Pool) {
		for reads, want := range map[int]error{1: errOther, 2: nil} {
			assert.Equal(t, want, p.Do(bg, func(w *task) error {
				a, b := forkjoin.Fork(w, fails(errBoom)), forkjoin.Fork(w, fails(errOther))
				w.Wait()
				for i := range forkjoin.Completed(bg, a, b) {
					if i+1 == reads {
						break
					}
				}
				return nil
			}))
		}
	}, 1, 2)
}

func TestCompletedLetsASpareRunTheCallersForks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		assert.NoError(t, newPool(t, forkjoin.Config{Workers: 1}).Do(bg, func(w *task) error {
			got := collect(forkjoin.Completed(w.Context(), forkjoin.Fork(w, returns(1)), forkjoin.Fork(w, fails(errBoom))))
			assert.ElementsMatch(t, []completion{{0, nil}, {1, errBoom}}, got)
			return nil
		}))
	})
}

func TestCompletedReportsBadInput(t *testing.T) {
	assert.Empty(t, collect(forkjoin.Completed[int](bg)))
	var none context.Context
	for cause, seq := range map[string]iter.Seq2[int, error]{
		"nil context": forkjoin.Completed(none, resolved(1)),
		"at index 1":  forkjoin.Completed(bg, resolved(1), nil),
	} {
		if got := collect(seq); assert.Len(t, got, 1) {
			assert.Equal(t, -1, got[0].index)
			assert.ErrorContains(t, got[0].err, cause)
		}
	}
}

func TestAnAbandonedCompletedLeavesNothingOnItsFutures(t *testing.T) {
	_, never := forkjoin.NewPromise[int]()
	ready, before := resolved(1), testenv.LiveHeap()
	const passes = 20_000
	for range passes {
		for range forkjoin.Completed(bg, never, ready) {
			break
		}
	}
	assert.Less(t, testenv.LiveHeap()-before, int64(16*passes))
	assert.False(t, testenv.Settled(never))
}

func TestAWaitThroughAnyRunsItsInputsIfNothingElseMay(t *testing.T) {
	eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
		var parents []*future
		for range 2 {
			parents = append(parents, forkjoin.Async(bg, p, func(w *task) (int, error) {
				return forkjoin.Any(forkjoin.Fork(w, fails(errBoom)), forkjoin.Fork(w, returns(7))).Join(w)
			}))
		}
		for _, f := range parents {
			assertValue(t, 7, f)
		}
	}, 1, 2)
}
