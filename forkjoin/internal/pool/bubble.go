package pool

import (
	"runtime"
	"sync"
	"weak"

	"github.com/magpie/magpie/internal/bubble"
	"github.com/magpie/magpie/scheduler"
)

// To touch a testing/synctest bubble's channel or timer from outside it is fatal, so
// each bubble has a default pool of its own. Nothing tells when a bubble ends, so
// that pool must need no closing: its goroutines end as soon as they are idle, they
// take no thread from the budget, and no list keeps it from being collected.
var bubbles struct {
	sync.Mutex
	pools map[string]weak.Pointer[Pool]
}

// bubbleDefault returns the default pool of the caller's bubble.
func bubbleDefault() *Pool {
	id := bubble.ID()
	bubbles.Lock()
	defer bubbles.Unlock()
	if p := bubbles.pools[id].Value(); p != nil {
		return p
	}
	p, _ := newDefault(scheduler.Threads{Unlocked: true}, 0) // only the budget could fail it
	p.entry.Remove()
	if bubbles.pools == nil {
		bubbles.pools = make(map[string]weak.Pointer[Pool])
	}
	bubbles.pools[id] = weak.Make(p)
	runtime.AddCleanup(p, forgetBubble, id)
	return p
}

func forgetBubble(id string) {
	bubbles.Lock()
	defer bubbles.Unlock()
	if bubbles.pools[id].Value() == nil { // else the bubble has made another
		delete(bubbles.pools, id)
	}
}
