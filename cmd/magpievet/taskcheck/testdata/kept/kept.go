// Package kept stores tasks where they outlive their calls.
package kept

import (
	"context"

	"github.com/magpie/magpie/forkjoin"
)

type task = forkjoin.Task

type entry struct{ t *task }

var (
	last     *task
	registry struct{ byName map[string]entry }
)

func globals(t *task) {
	last = t                           // want `\*Task t assigned to last, which outlives the call that received it`
	registry.byName["a"] = entry{t: t} // want `assigned to registry.byName\["a"\]`
	last = nil
}

func captured(ctx context.Context, p *forkjoin.Pool) (result *task) {
	var (
		saved   *task
		list    []*entry
		holder  entry
		boxed   any
		n       int
		pointer = &saved
	)
	p.Do(ctx, func(t *task) error {
		saved = t                      // want `assigned to saved`
		n, result = 1, t               // want `assigned to result`
		list = append(list, &entry{t}) // want `assigned to list`
		holder.t = t                   // want `assigned to holder.t`
		boxed = t                      // want `assigned to boxed`
		*pointer = t                   // want `assigned to \*pointer`
		defer func() { saved = t }()   // want `assigned to saved`
		local := entry{t}
		saved = local.t // want `local.t assigned to saved`

		var stale *task
		forkjoin.Do(t, func(t *task) { stale = t }) // want `assigned to stale`
		return stale.Err()
	})
	println(n, boxed)
	return result
}

func (e *entry) handle(t *task) error {
	e.t = t // want `assigned to e.t`
	return nil
}

func inputs(t *task, a, b *entry) {
	t.Go(a.handle)
	forkjoin.SplitDo(t, func(t *task, e *entry) { e.t = t }, a, b) // want `assigned to e.t`
}

func returned(ctx context.Context) {
	forkjoin.Run(ctx, nil, func(t *task) (*task, error) {
		self := func() *task { return t }
		self().Wait()
		return t, nil // want `\*Task t returned from the call that received it`
	})
}
