// Package lock locks threads in tasks, wrongly and then rightly.
package lock

import (
	"context"
	"runtime"

	"example/netns"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/forkjoin/parallel"
)

type task = forkjoin.Task

func literals(ctx context.Context, t *task, p *forkjoin.Pool, e *executor.Executor) {
	t.Go(func(*task) error {
		runtime.LockOSThread() // want `LockOSThread locks the thread in a task that never unlocks it, .* a new goroutine`
		return nil
	})
	p.Do(ctx, func(*task) error { runtime.LockOSThread(); return nil })     // want `never unlocks`
	parallel.For(ctx, 9, func(int) error { enter(); return nil })           // want `enter locks`
	e.Execute(ctx, func(ctx context.Context) { netns.Enter(ctx) })          // want `Enter locks`
	e.Execute(ctx, netns.Enter)                                             // want `Enter locks`
	forkjoin.Do(t, func(*task) { forkjoin.Blocking(runtime.LockOSThread) }) // want `never unlocks`
}

func enter() { runtime.LockOSThread() }

func declared(*task) error {
	runtime.LockOSThread() // want `never unlocks`
	return nil
}

func named(t *task) {
	t.Go(declared)
	t.Go(declared)
	local := func(*task) error {
		runtime.LockOSThread() // want `never unlocks`
		return nil
	}
	t.Go(local)
}

func unlockedByOthers(t *task) {
	t.Go(func(t *task) error {
		runtime.LockOSThread() // want `never unlocks`
		go runtime.UnlockOSThread()
		forkjoin.Do(t, func(*task) { netns.Leave() })
		netns.Visit()
		return nil
	})
}

// The rest are right.

func init() { runtime.LockOSThread() }

func paired(ctx context.Context, t *task, restore func() error) {
	lock, unlock := func() { runtime.LockOSThread() }, func() { runtime.UnlockOSThread() }
	forkjoin.Do(t,
		func(*task) {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
		},
		func(*task) {
			enter()
			defer func() {
				if restore() == nil {
					runtime.UnlockOSThread()
				}
			}()
		},
		func(*task) { lock(); unlock() },
		func(*task) { netns.Enter(ctx); netns.Leave() },
		func(*task) { netns.Visit() },
		func(*task) { defer netns.Hold()() },
		func(*task) {
			h, _ := netns.Open()
			defer h.Close()
		},
	)
}

func onAThreadThatEnds(t *task) {
	t.Go(func(*task) error {
		done := make(chan error)
		go func() {
			runtime.LockOSThread()
			done <- nil
		}()
		go enter()
		return <-done
	})
}

func inAHook() forkjoin.Threads {
	return forkjoin.Threads{OnStart: func(int) { runtime.LockOSThread() }}
}

func recursive(t *task, depth int) {
	if depth > 0 {
		recursive(t, depth-1)
		forkjoin.SplitDo(t, recursive, depth-1, depth-1)
	}
}
