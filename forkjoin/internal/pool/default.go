package pool

import (
	"sync"
	"time"

	"github.com/magpie/magpie/forkjoin/internal/engine"
	"github.com/magpie/magpie/internal/bubble"
	"github.com/magpie/magpie/scheduler"
)

var defaultPool struct {
	once sync.Once
	pool *Pool
}

// Default returns the caller's default pool, which it makes on first use.
func Default() *Pool {
	// A task of a default pool has no need to read the clock, which tells of a bubble.
	if p, ok := engine.CurrentPool().(*Pool); ok && p.permanent {
		return p
	}
	if bubble.Inside() {
		return bubbleDefault()
	}
	defaultPool.once.Do(func() {
		p, err := newDefault(scheduler.Threads{}, keepAlive)
		if err != nil {
			// The thread budget is spent, and there is nobody to tell. Plain
			// goroutines need none of it, so this cannot fail.
			p, _ = newDefault(scheduler.Threads{Unlocked: true}, keepAlive)
		}
		defaultPool.pool = p
	})
	return defaultPool.pool
}

func newDefault(threads scheduler.Threads, keepAlive time.Duration) (*Pool, error) {
	return (&Pool{permanent: true}).open(Config{Name: "default", Threads: threads}, keepAlive)
}
