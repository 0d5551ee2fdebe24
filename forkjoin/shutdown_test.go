package forkjoin_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/stretchr/testify/assert"
)

func shutdownWithin(p *forkjoin.Pool, d time.Duration) error {
	ctx, cancel := context.WithTimeout(bg, d)
	defer cancel()
	return p.Shutdown(ctx)
}

func TestShutdownInTimeFailsNothing(t *testing.T) {
	eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
		f := spawn(p, func(w *task) error { time.Sleep(time.Second); return w.Err() })
		assert.NoError(t, shutdownWithin(p, time.Minute))
		assert.True(t, testenv.Settled(f))
		assertValue(t, 0, f)
		assert.Zero(t, p.Stats().Workers)
		assert.NoError(t, shutdownWithin(p, 0), "a pool that has stopped needs no time")
	}, 1, 2)
}

func TestShutdownFailsTheRunsThatAreLeft(t *testing.T) {
	eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
		release := testenv.NewGate()
		running := spawn(p, func(w *task) error {
			<-w.Context().Done()
			assert.ErrorIs(t, w.Err(), forkjoin.ErrClosed)
			assert.ErrorIs(t, context.Cause(w.Context()), forkjoin.ErrClosed)
			assert.ErrorIs(t, testenv.ErrOf(forkjoin.Run(bg, p, mustNotRun(t))), forkjoin.ErrClosed, "a nested run")
			release.Wait()
			return nil
		})
		start := time.Now()
		assert.ErrorIs(t, shutdownWithin(p, time.Second), context.DeadlineExceeded)
		assert.Equal(t, time.Second, time.Since(start), "it must not wait for the task")
		closed := beginClose(t, p)
		assert.False(t, closed())
		release.Open()
		assert.True(t, closed())
		assert.ErrorIs(t, testenv.ErrOf(running.Get(bg)), forkjoin.ErrClosed)
	}, 1, 2)
}

func TestShutdownFailsAQueuedRunWithoutAWorker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPool(t, forkjoin.Config{Workers: 1, MaxSpares: -1})
		defer occupy(p, 1).Open()
		queued := forkjoin.Async(bg, p, mustNotRun(t))
		assert.ErrorIs(t, shutdownWithin(p, time.Second), context.DeadlineExceeded)
		assert.ErrorIs(t, testenv.ErrOf(queued.Get(bg)), forkjoin.ErrClosed)
	})
}

func TestShutdownFromOwnTaskKeepsItsDeadline(t *testing.T) {
	eachBubble(t, func(t *testing.T, p *forkjoin.Pool) {
		ctx, cancel := context.WithTimeout(bg, time.Second)
		defer cancel()
		start := time.Now()
		err := p.Do(bg, func(w *task) error {
			assert.ErrorIs(t, p.Shutdown(ctx), forkjoin.ErrDeadlock)
			<-w.Context().Done()
			return nil
		})
		assert.ErrorIs(t, err, forkjoin.ErrClosed)
		assert.Equal(t, time.Second, time.Since(start))
	}, 1, 2)
}

func TestShutdownLeavesTheDefaultPoolAndRefusesANilContext(t *testing.T) {
	assert.NoError(t, shutdownWithin(forkjoin.Default(), 0))
	assertUsable(t, forkjoin.Default())

	var none context.Context
	p := newPool(t, forkjoin.Config{Workers: 1})
	assert.ErrorContains(t, p.Shutdown(none), "nil context")
	assertUsable(t, p)
}
