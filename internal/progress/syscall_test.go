//go:build unix

package progress

import (
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/magpie/magpie/forkjoin"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// systemCall returns a wait that holds a thread, and what ends all such waits.
func systemCall(t *testing.T) (wait, release func()) {
	var fds [2]int
	require.NoError(t, syscall.Pipe(fds[:]))
	t.Cleanup(func() { syscall.Close(fds[0]) })
	return func() {
		for {
			if _, err := syscall.Read(fds[0], make([]byte, 1)); err != syscall.EINTR {
				return
			}
		}
	}, func() { syscall.Close(fds[1]) }
}

func TestTasksInSystemCallsStartOneAtATime(t *testing.T) {
	eachProcs(t, func(t *testing.T) {
		for name, start := range starters {
			ctx, workers := on(t, forkjoin.Config{}), procs()
			wait, release := systemCall(t)
			var begun atomic.Int32
			var all sync.WaitGroup
			began := time.Now()
			all.Go(func() { start(t, ctx, 100, func() { begun.Add(1); wait() }) })
			promptly(t, func() {
				for int(begun.Load()) < workers+3 {
					time.Sleep(time.Millisecond)
				}
			})
			assert.LessOrEqual(t, int(begun.Load()), workers+doublings(time.Since(began)), name)
			release()
			all.Wait()
		}
	})
}

func TestForksMeetWhileOtherGoroutinesAreInSystemCalls(t *testing.T) {
	eachProcs(t, func(t *testing.T) {
		ctx := on(t, forkjoin.Config{})
		wait, release := systemCall(t)
		var begun, others sync.WaitGroup
		defer others.Wait()
		defer release()
		for range 40 {
			begun.Add(1)
			others.Go(func() { begun.Done(); wait() })
		}
		begun.Wait()
		for _, start := range starters {
			promptly(t, func() { start(t, ctx, 100, barrier(100)) })
		}
	})
}
