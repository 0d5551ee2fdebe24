package forkjoin_test

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
)

func TestRunReturnsTheValueBesideTheFirstError(t *testing.T) {
	for name, fail := range map[string]func(*task) error{
		"returned": func(*task) error { return errBoom },
		"Fail":     func(w *task) error { w.Fail(nil); w.Fail(errBoom); w.Fail(errOther); return errOther },
		"Go":       func(w *task) error { w.Go(func(*task) error { return errBoom }); return nil },
		"Fork":     func(w *task) error { forkjoin.Fork(w, fails(errBoom)); return nil },
		"branch": func(w *task) error {
			forkjoin.Do(w, func(*task) {}, func(w *task) { forkjoin.Fork(w, fails(errBoom)) })
			return nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachPool(t, func(t *testing.T, p *forkjoin.Pool) {
				v, err := forkjoin.Run(bg, p, func(w *task) (int, error) { return 7, fail(w) })
				assert.Equal(t, 7, v)
				assert.Equal(t, errBoom, err)
			}, 1, 2)
		})
	}
}

func TestObservedForkErrorDoesNotFailTheRun(t *testing.T) {
	for name, observe := range map[string]func(*task, *future){
		"Join": func(w *task, f *future) { assert.Equal(t, errBoom, testenv.ErrOf(f.Join(w))) },
		"Get":  func(_ *task, f *future) { assert.Equal(t, errBoom, testenv.ErrOf(f.Get(bg))) },
		"Join after Wait": func(w *task, f *future) {
			assert.NoError(t, w.Wait())
			assert.Equal(t, errBoom, testenv.ErrOf(f.Join(w)))
		},
		"Get in a goroutine": func(w *task, f *future) {
			w.Wait()
			var wg sync.WaitGroup
			wg.Go(func() { assert.Equal(t, errBoom, testenv.ErrOf(f.Get(bg))) })
			wg.Wait()
		},
		"sibling": func(w *task, f *future) { w.Go(func(w *task) error { f.Join(w); return nil }) },
		"Then":    func(w *task, f *future) { forkjoin.Then(w.Context(), f, increment) },
		"Catch": func(w *task, f *future) {
			forkjoin.Catch(w.Context(), f, func(context.Context, error) (int, error) { return 0, nil })
		},
		"All": func(_ *task, f *future) { forkjoin.All(f) },
		"Any": func(_ *task, f *future) { forkjoin.Any(resolved(1), f) },
	} {
		t.Run(name, func(t *testing.T) {
			eachPool(t, func(t *testing.T, p *forkjoin.Pool) {
				assert.NoError(t, p.Do(bg, func(w *task) error {
					observe(w, forkjoin.Fork(w, fails(errBoom)))
					return nil
				}))
			}, 1, 2)
		})
	}
}

func TestWaitThatReturnsNoErrorObservesNone(t *testing.T) {
	ended, cancel := context.WithCancel(bg)
	cancel()
	eachPool(t, func(t *testing.T, p *forkjoin.Pool) {
		err := p.Do(bg, func(w *task) error {
			g := testenv.NewGate()
			f := forkjoin.Fork(w, func(*task) (int, error) { g.Wait(); return 0, errBoom })
			assert.ErrorIs(t, testenv.ErrOf(f.Get(ended)), context.Canceled)
			g.Open()
			assert.NoError(t, w.Wait())
			<-f.Done()
			return nil
		})
		assert.Equal(t, errBoom, err)
	})
}

func TestOneUnobservedErrorAmongThousandsFailsTheRun(t *testing.T) {
	const n = 2000
	eachPool(t, func(t *testing.T, p *forkjoin.Pool) {
		for _, lost := range []int{0, n / 2, n - 1} {
			err := p.Do(bg, func(w *task) error {
				forEach(w, 0, n, func(w *task, i int) {
					if f := forkjoin.Fork(w, fails(fmt.Errorf("fork %d", i))); i != lost {
						f.Join(w)
					}
				})
				return nil
			})
			assert.EqualError(t, err, fmt.Sprintf("fork %d", lost))
		}
	}, 1, 8)
}

func TestFailAndErrAreSafeFromAnyGoroutine(t *testing.T) {
	testenv.EachProcs(t, func(t *testing.T) {
		p := newPool(t, forkjoin.Config{Workers: 2})
		for range 100 {
			var seen [8]error
			err := p.Do(bg, func(w *task) error {
				forEach(w, 0, len(seen), func(w *task, i int) {
					var wg sync.WaitGroup
					wg.Go(func() {
						ctx := w.Context()
						w.Fail(fmt.Errorf("goroutine %d", i))
						<-ctx.Done()
						seen[i] = w.Err()
						assert.Same(t, seen[i], context.Cause(ctx))
					})
					fib(w, 6)
					wg.Wait()
				})
				return nil
			})
			for _, e := range seen {
				assert.Same(t, err, e)
			}
		}
	})
}

func TestNestedRunIsItsOwnScopeForErrors(t *testing.T) {
	eachPool(t, func(t *testing.T, p *forkjoin.Pool) {
		assert.NoError(t, p.Do(bg, func(w *task) error {
			assert.Equal(t, errBoom, p.Do(w.Context(), func(w *task) error {
				forkjoin.Fork(w, fails(errBoom))
				return nil
			}))
			var pe *forkjoin.PanicError
			assert.ErrorAs(t, p.Do(w.Context(), func(*task) error { panic("inner") }), &pe)
			assert.NoError(t, w.Context().Err())
			return testenv.ErrOf(forkjoin.Fork(w, returns(1)).Join(w))
		}))
	})
}
