package engine

import "runtime"

// hopEvery trades the cost of a new goroutine against that of reading the id of
// a deep one. It was set by a chain of siblings that Get one another.
const hopEvery = 4

// execShallow is exec for an Unlocked worker. Get identifies such a worker by
// walking its stack, so a chain of waits on one goroutine would take quadratic
// time. Instead, every few links go on a new goroutine while this one sleeps.
func (w *Worker) execShallow(n, below *Node) {
	th := w.thread
	th.nested++
	defer func() { th.nested-- }()
	if th.nested%hopEvery != 0 {
		w.exec(n, below)
		return
	}
	id := th.id
	returned := make(chan bool)
	go func() {
		ok := false
		th.move(threadID(false))
		defer func() {
			th.move(id)
			returned <- ok
		}()
		w.exec(n, below)
		ok = true
	}()
	if !<-returned {
		runtime.Goexit() // as if n had run here
	}
}

// move registers th under another goroutine's id.
func (th *thread) move(id int64) {
	shardOf(th.id).remove(th)
	th.id = id
	shardOf(id).add(th)
}
