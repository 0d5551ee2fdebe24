package executor_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/executor"
	"github.com/magpie/magpie/internal/osthread"
)

func TestBadSettingsSayHowToMendThem(t *testing.T) {
	for _, c := range []struct {
		cfg  executor.Config
		want string
	}{
		{executor.Config{}, "set either to 1 or more"},
		{executor.Fixed(-1), "negative Core (-1)"},
		{executor.Config{Core: 1, Max: -1}, "Max (-1)"},
		{executor.Config{Core: 3, Max: 2}, "raise Max"},
		{executor.Config{Core: 1, Max: 2}, "bound the Queue"},
		{executor.Config{Core: 1, Max: 2, Queue: executor.LIFO(0)}, "bound the Queue"},
		{executor.Config{Core: 1, Max: 2, Queue: executor.Priority(0)}, "bound the Queue"},
		{executor.Config{Core: 1, Max: 2, Queue: executor.Stealing()}, "make Core equal to Max"},
		{executor.Config{Core: 1, KeepAlive: -time.Second}, "negative KeepAlive"},
		{executor.Config{Core: 1, Queue: executor.Bounded(0)}, "Handoff"},
		{executor.Config{Core: 1, Queue: executor.Bounded(-1)}, "positive size"},
		{executor.Config{Core: 1, Queue: executor.LIFO(-1)}, "positive size"},
		{executor.Config{Core: 1, Queue: executor.Priority(-1)}, "positive size"},
		{executor.Config{Core: 2, Ordered: true}, "clear Ordered"},
		{executor.Config{Core: 1, Ordered: true, Queue: executor.Stealing()}, "clear Ordered"},
		{executor.Config{Core: 1, Threads: forkjoin.Threads{Pin: true, Unlocked: true}}, "clear Pin or Unlocked"},
		{executor.Fixed(1 << 30), "SetThreadBudget"},
	} {
		if c.want == "SetThreadBudget" && !osthread.CanLock {
			continue
		}
		e, err := executor.New(c.cfg)
		assert.Nil(t, e)
		assert.ErrorContains(t, err, c.want)
	}
}

func TestBadInputIsAnError(t *testing.T) {
	e := start(t, executor.Fixed(1))
	var noContext context.Context
	for want, errs := range map[string]map[string]error{
		"nil function": submitEachWay(bg, e, nil),
		"nil context":  submitEachWay(noContext, e, never(t)),
		"nil Executor": submitEachWay(bg, nil, never(t)),
	} {
		for name, err := range errs {
			assert.ErrorContains(t, err, want, name)
		}
	}
	for _, f := range []*future{nil, {}} {
		assert.ErrorContains(t, errOf(executor.Then(bg, e, f, increment)), "nil future")
	}
	for _, schedule := range []periodic{atFixedRate, withFixedDelay} {
		for _, period := range []time.Duration{0, -1} {
			_, err := schedule(e, bg, 0, period, func(context.Context) error { return nil })
			assert.ErrorContains(t, err, "must be positive")
		}
	}
	assert.ErrorContains(t, e.AwaitTermination(noContext), "nil context")
	_, err := executor.Unstarted{}.SubmitTo(e)
	assert.ErrorContains(t, err, "nil function")
	assert.Zero(t, finish(t, e).Accepted)
}

func TestZeroExecutorRefusesTasks(t *testing.T) {
	for name, err := range submitEachWay(bg, new(executor.Executor), never(t)) {
		assert.ErrorContains(t, err, "New", name)
	}
}
