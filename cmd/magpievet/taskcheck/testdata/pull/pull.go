// Package pull shares iterators with tasks, wrongly and then rightly.
package pull

import (
	"context"
	"iter"
	"sync"

	"example/lib"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/forkjoin/parallel"
)

type task = forkjoin.Task

func intoTasks(ctx context.Context, t *task, e *executor.Executor, f *forkjoin.Future[int], seq iter.Seq[int]) {
	next, stop := iter.Pull(seq)
	defer stop()
	t.Go(func(*task) error {
		next() // want `next of an iter.Pull made elsewhere is called in a fork, which ends the process .* parallel.MapSeq, or set Threads.Unlocked`
		return nil
	})
	forkjoin.Do(t, func(*task) {}, func(*task) { stop() })                                   // want `stop of .* in a branch`
	parallel.For(ctx, 9, func(int) error { next(); return nil })                             // want `in a parallel body`
	e.Execute(ctx, func(context.Context) { defer stop() })                                   // want `in an executor's task`
	forkjoin.Async(ctx, nil, func(*task) (int, error) { next(); return 0, nil })             // want `in another run`
	forkjoin.Then(ctx, f, func(context.Context, int) (int, error) { next(); return 0, nil }) // want `in another task`
	lib.Each(t, 0, 9, func(int) { next() })                                                  // want `in a branch`
}

func underALock(ctx context.Context, pairs iter.Seq2[int, int]) {
	var mu sync.Mutex
	var next, _ = iter.Pull2(pairs)
	read := func() {
		mu.Lock()
		defer mu.Unlock()
		next() // want `in a parallel body`
	}
	parallel.For(ctx, 9, func(int) error { read(); return nil })
}

func drain(ctx context.Context, next func() (int, bool)) {
	parallel.For(ctx, 9, func(int) error { next(); return nil })
}

func handedOn(ctx context.Context, seq iter.Seq[int]) {
	next, _ := iter.Pull(seq)
	drain(ctx, next) // want `in a parallel body`
}

func fromARunToItsFork(ctx context.Context, p *forkjoin.Pool, seq iter.Seq[int]) {
	p.Do(ctx, func(t *task) error {
		next, _ := iter.Pull(seq)
		t.Go(func(*task) error {
			return p.Do(ctx, func(*task) error { next(); return nil }) // want `in a fork`
		})
		return nil
	})
}

func outOfTasks(t *task, seq iter.Seq[int]) {
	var stop func()
	t.Go(func(*task) error {
		var next func() (int, bool)
		next, stop = iter.Pull(seq)
		go next() // want `next of an iter.Pull made in a fork is called outside it`
		return nil
	})
	t.Wait()
	stop() // want `stop of an iter.Pull made in a fork is called outside it`
}

// The rest are right.

func onTheCaller(ctx context.Context, p *forkjoin.Pool, seq iter.Seq[int]) {
	next, stop := iter.Pull(seq)
	defer stop()
	forkjoin.Run(ctx, p, func(t *task) (int, error) {
		v, _ := next()
		t.Go(func(*task) error { println(v); return nil })
		forkjoin.Blocking(func() { next() })
		return v, nil
	})
	p.Do(ctx, func(*task) error { next(); return nil })
	go next()
}

func withinOneTask(ctx context.Context, seqs []iter.Seq[int]) {
	parallel.For(ctx, len(seqs), func(i int) error {
		next, stop := iter.Pull(seqs[i])
		defer func() { stop() }()
		read := func() { next() }
		read()
		return nil
	})
}

func recursive(t *task, seq iter.Seq[int]) {
	next, stop := iter.Pull(seq)
	defer stop()
	next()
	forkjoin.SplitDo(t, recursive, seq, seq)
}

func asTheEndsOfAStream(ctx context.Context, seq iter.Seq[int]) {
	next, stop := iter.Pull(seq)
	defer stop()
	for range parallel.MapSeq(ctx, func(yield func(int) bool) { next() }, func(v int) (int, error) { return v, nil }) {
		next()
	}
	parallel.Pipe(ctx,
		func(yield func(int, error) bool) { next() },
		func(_ context.Context, v int) (int, error) { return v, nil },
		func(int) error { next(); return nil })
}

func helpersOfOneTask(t *task, seq iter.Seq[int]) {
	var next func() (int, bool)
	open := func() { next, _ = iter.Pull(seq) }
	read := func() { next() }
	t.Go(func(*task) error { open(); read(); return nil })
	t.Wait()
	println(next != nil)
}
