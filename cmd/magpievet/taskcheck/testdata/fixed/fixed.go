// Package fixed has mistakes that come with a fix, and some that cannot.
package fixed

import "github.com/magpie/magpie/forkjoin"

func named(t *forkjoin.Task) {
	held := struct{ t *forkjoin.Task }{t}
	t.Go(func(fork *forkjoin.Task) error {
		defer func() { held.t.Wait() }() // want `in a fork`
		return t.Wait()                  // want `in a fork`
	})
}

func blank(t *forkjoin.Task) {
	t.Go(func(_ *forkjoin.Task) error {
		t.SetName("fork") // want `in a fork`
		return t.Wait()   // want `in a fork`
	})
}

func unnamed(t *forkjoin.Task) {
	forkjoin.SplitDo(t, func(*forkjoin.Task, int) {
		t.Wait() // want `in a branch`
	}, 0, 1)
}

func outerStillNeeded(t *forkjoin.Task, task string) {
	forkjoin.Async(t.Context(), nil, func(*forkjoin.Task) (int, error) {
		t.SetName(task) // want `in another run`
		return 0, t.Err()
	})
}

func shadowed(t *forkjoin.Task) {
	t.Go(func(u *forkjoin.Task) error {
		for u := range 2 {
			println(u, t.Worker()) // want `in a fork`
		}
		return nil
	})
}

func noneOfItsOwn(t *forkjoin.Task) {
	t.Go(func(u *forkjoin.Task) error {
		go func() { t.Wait() }() // want `in a goroutine`
		return nil
	})
}
