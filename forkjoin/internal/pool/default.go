package pool

import (
	"runtime"
	"sync"
	"time"

	"github.com/magpie/magpie/internal/bubble"
	"github.com/magpie/magpie/scheduler"
)

var defaultPool struct {
	once sync.Once
	pool *Pool
}

// Default returns the caller's default pool, which it makes on first use.
func Default() *Pool {
	if bubble.Inside() {
		return bubbleDefault()
	}
	defaultPool.once.Do(func() {
		p, err := newDefault(scheduler.Threads{})
		if err != nil {
			// The thread budget is spent, and there is nobody to tell. Plain
			// goroutines need none of it, so this cannot fail.
			p, _ = newDefault(scheduler.Threads{Unlocked: true})
		}
		defaultPool.pool = p
	})
	return defaultPool.pool
}

func newDefault(threads scheduler.Threads) (*Pool, error) {
	return New(scheduler.Config{Name: "default", Workers: runtime.GOMAXPROCS(0), MaxSpares: DefaultSpares, OnDemand: true, Threads: threads})
}

// followEvery is how often the default pool reads GOMAXPROCS while it has work.
const followEvery = 200 * time.Millisecond

// follow sizes the default pool to GOMAXPROCS, now and for as long as it is busy.
func (p *Pool) follow() {
	if p.following.Load() || p.following.Swap(true) {
		return
	}
	p.resize()
	if bubble.Inside() {
		p.following.Store(false) // a timer of the bubble's might never fire
		return
	}
	time.AfterFunc(followEvery, func() {
		p.resize() // for the runs that have come and gone meanwhile
		p.following.Store(false)
		if st := p.group.Scheduler().Stats(); st.Active+st.Blocked > 0 {
			p.follow()
		}
	})
}

// resize is for whoever has set following.
func (p *Pool) resize() {
	if n := runtime.GOMAXPROCS(0); n != p.Size() {
		p.size.Store(int32(n))
		p.group.Scheduler().Resize(n)
	}
}
