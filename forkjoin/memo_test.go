package forkjoin_test

import (
	"context"
	"errors"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// ask starts a run that gets one key.
func ask[K comparable, V any](ctx context.Context, p *forkjoin.Pool, m *forkjoin.Memo[K, V], key K) *forkjoin.Future[V] {
	return forkjoin.Async(ctx, p, func(w *task) (V, error) { return m.Get(w, key) })
}

func TestGetAllGivesValuesAndTheFirstErrorInArgumentOrder(t *testing.T) {
	eachPool(t, func(t *testing.T, p *forkjoin.Pool) {
		var calls atomic.Int32
		m := forkjoin.NewMemo(func(_ *task, key int) (int, error) {
			calls.Add(1)
			return 10 * key, map[int]error{3: errBoom, 5: errOther}[key]
		})
		assert.NoError(t, p.Do(bg, func(w *task) error {
			values, err := m.GetAll(w, 1, 5, 2, 1, 3, 4)
			assert.Equal(t, []int{10, 50, 20, 10, 30, 40}, values)
			assert.Same(t, errOther, err)
			_, err = m.GetAll(w, 4, 3, 5)
			assert.Same(t, errBoom, err)
			values, err = m.GetAll(w)
			assert.Empty(t, values)
			return err
		}))
		assert.EqualValues(t, 5, calls.Load())
	})
}

func TestACancellationHidesNoErrorOfAKeyThatIsNotKept(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	m := forkjoin.NewMemo(func(task *forkjoin.Task, key int) (int, error) {
		if key == 0 {
			<-task.Context().Done()
			return 0, task.Err()
		}
		return forkjoin.Run(task.Context(), nil, func(*forkjoin.Task) (int, error) {
			cancel()
			panic("in a nested run")
		})
	})
	_, err := forkjoin.Run(ctx, nil, func(task *forkjoin.Task) ([]int, error) { return m.GetAll(task, 0, 1) })
	assert.ErrorIs(t, err, context.Canceled)
	assert.ErrorAs(t, err, new(*forkjoin.PanicError))
}

func TestGetAllRunsItsKeysAtOnce(t *testing.T) {
	var all sync.WaitGroup
	all.Add(3)
	m := forkjoin.NewMemo(func(_ *task, key int) (int, error) {
		all.Done()
		all.Wait()
		return key, nil
	})
	assert.NoError(t, newPool(t, forkjoin.Config{Workers: 3}).Do(bg, func(w *task) error {
		return testenv.ErrOf(m.GetAll(w, 1, 2, 3))
	}))
}

func TestAWaiterInAnotherRunComputesAnAbandonedKeyAfresh(t *testing.T) {
	for name, end := range map[string]func(w *task, cancel func()){
		"cancelled":    func(_ *task, cancel func()) { cancel() },
		"failed":       func(w *task, _ func()) { w.Fail(errBoom) },
		"panicked":     func(*task, func()) { panic(errBoom) },
		"exited":       func(*task, func()) { runtime.Goexit() },
		"a fork fails": func(w *task, _ func()) { w.Go(func(*task) error { return errBoom }) },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				a, b := newPool(t, forkjoin.Config{Workers: 1}), newPool(t, forkjoin.Config{Workers: 1})
				ctx, cancel := context.WithCancel(bg)
				defer cancel()
				release, calls := testenv.NewGate(), 0
				m := forkjoin.NewMemo(func(w *task, _ string) (int, error) {
					if calls++; calls == 1 {
						release.Wait()
						end(w, cancel)
					}
					return calls, nil
				})
				first := ask(ctx, a, m, "key")
				synctest.Wait()
				second := ask(bg, b, m, "key")
				synctest.Wait()
				release.Open()
				assert.Error(t, testenv.ErrOf(first.Get(bg)))
				assertValue(t, 2, second)
				assertValue(t, 2, ask(bg, a, m, "key"))
			})
		})
	}
}

func TestAWaitForAKeyEndsWithItsOwnRun(t *testing.T) {
	eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
		m := forkjoin.NewMemo(func(_ *task, key int) (int, error) { time.Sleep(time.Hour); return key, nil })
		slow := ask(bg, p, m, 7)
		synctest.Wait()
		ctx, cancel := context.WithTimeout(bg, time.Second)
		defer cancel()
		start := time.Now()
		assert.ErrorIs(t, testenv.ErrOf(ask(ctx, p, m, 7).Get(bg)), context.DeadlineExceeded)
		assert.Equal(t, time.Second, time.Since(start))
		assertValue(t, 7, slow)
	}, 2)
}

func TestACancellationDoesNotHideTheErrorOfAKey(t *testing.T) {
	ctx, cancel := context.WithCancel(bg)
	m := forkjoin.NewMemo(func(*task, int) (int, error) { cancel(); return 0, errBoom })
	_, err := ask(ctx, newPool(t, forkjoin.Config{Workers: 1}), m, 0).Get(bg)
	assert.ErrorIs(t, err, context.Canceled)
	assert.ErrorIs(t, err, errBoom)
}

// A waitingKey waits for a task when it is formatted.
type waitingKey string

func (k waitingKey) String() string {
	p, f := forkjoin.NewPromise[int]()
	time.AfterFunc(time.Millisecond, func() { p.Resolve(0) })
	f.Get(bg)
	return "key " + string(k)
}

func TestACycleIsNamedByItsKeys(t *testing.T) {
	eachPool(t, func(t *testing.T, p *forkjoin.Pool) {
		next := map[waitingKey][]waitingKey{"top": {"a"}, "a": {"leaf", "b"}, "b": {"c", "leaf"}, "c": {"a"}}
		var m *forkjoin.Memo[waitingKey, int]
		m = forkjoin.NewMemo(func(w *task, key waitingKey) (int, error) {
			return 0, testenv.ErrOf(m.GetAll(w, next[key]...))
		})
		var deadlock *forkjoin.DeadlockError
		require.ErrorAs(t, testenv.ErrOf(ask(bg, p, m, "top").Get(bg)), &deadlock)
		var names []string
		for _, member := range deadlock.Cycle {
			names = append(names, member.Name)
			assert.Contains(t, member.Site, "TestACycleIsNamedByItsKeys")
		}
		assert.Equal(t, []string{"key c", "key a", "key b"}, names)
		assert.NotContains(t, deadlock.Error(), "its fork")
	})
}

func TestAChainOfKeysMayBeDeeperThanOneStack(t *testing.T) {
	const n = 70_000
	var m *forkjoin.Memo[int, int]
	m = forkjoin.NewMemo(func(w *task, key int) (int, error) {
		if key == 0 {
			return 0, nil
		}
		v, err := m.Get(w, key-1)
		return v + 1, err
	})
	assertValue(t, n, ask(bg, newPool(t, forkjoin.Config{Workers: 1, MaxSpares: -1}), m, n))
}

func TestAMemoKeepsNothingOfItsRuns(t *testing.T) {
	type contextKey struct{}
	m := forkjoin.NewMemo(func(w *task, key int) (*[64]int, error) {
		if key == 0 {
			return nil, errBoom
		}
		w.Fail(errOther)
		return w.Context().Value(contextKey{}).(*[64]int), nil
	})
	p := newPool(t, forkjoin.Config{Workers: 2})
	held := new([64]int)
	ref := weak.Make(held)
	assert.Same(t, errOther, p.Do(context.WithValue(bg, contextKey{}, held), func(w *task) error {
		m.Get(w, 0)
		return testenv.ErrOf(m.GetAll(w, 1, 2, 3))
	}))
	assert.Eventually(t, func() bool { runtime.GC(); return ref.Value() == nil }, 10*time.Second, time.Millisecond)
	assert.Same(t, errBoom, testenv.ErrOf(ask(bg, p, m, 0).Get(bg)))
}

func TestGetOfAKeptKeyAllocatesNothing(t *testing.T) {
	m := forkjoin.NewMemo(func(_ *task, key string) (int, error) { return len(key), nil })
	key := errBoom.Error()
	assert.NoError(t, newPool(t, forkjoin.Config{Workers: 1}).Do(bg, func(w *task) error {
		assert.Zero(t, testing.AllocsPerRun(100, func() { m.Get(w, key) }))
		return nil
	}))
}

func TestAMemoGivenBadInputSaysSo(t *testing.T) {
	p := newPool(t, forkjoin.Config{Workers: 2})
	for _, m := range []*forkjoin.Memo[int, int]{nil, {}, forkjoin.NewMemo[int, int](nil)} {
		assert.ErrorContains(t, testenv.ErrOf(ask(bg, p, m, 0).Get(bg)), "nil function")
		assert.ErrorContains(t, p.Do(bg, func(w *task) error { return testenv.ErrOf(m.GetAll(w, 0)) }), "nil function")
	}
	m := forkjoin.NewMemo(func(*task, any) (int, error) { return 1, nil })
	_, err := ask[any](bg, p, m, []int{1}).Get(bg)
	_, panicked := errors.AsType[*forkjoin.PanicError](err)
	assert.True(t, panicked)
	assert.ErrorContains(t, err, "unhashable")
	assertValue(t, 1, ask[any](bg, p, m, math.NaN()))
}
