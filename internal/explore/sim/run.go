package sim

import (
	"fmt"
	"time"
	"unsafe"
)

// maxSteps is where a run counts as endless. The longest that end are about a
// hundred times shorter.
const maxSteps = 200_000

// A run is one execution of the program.
type run struct {
	route
	serial     int
	goroutines []*goroutine
	running    *goroutine
	state      hash // the sum of the goroutines' histories
	fixed      bool // within Fixed
	failure    string
	traced     bool
	trace      string

	channels map[unsafe.Pointer]*object
	timers   []*Timer
	now      time.Duration
	clock    object // written by every operation on a timer

	// Scratch space for next.
	able    []*goroutine
	options []hash
}

var (
	current *run // nil while packages initialise
	runs    int
)

// An object is something that goroutines share.
type object struct {
	serial  int  // of the run that last wrote it: a global outlives a run
	written hash // the history of the writer
}

func (r *run) execute(program func()) {
	runs++
	r.serial, current = runs, r
	defer func() { current = nil }()
	r.running = r.spawn(0, program)
	for r.running != nil && r.failure == "" {
		g := r.running
		g.resume()
		if g.ended {
			g.release()
			r.steps++
			r.running = r.next(0)
		}
	}
	for _, g := range r.goroutines {
		if g.latent {
			g.release()
		}
	}
	if r.failure == "" && len(r.ahead) > 0 {
		r.failure = "the program is not deterministic: it ended sooner than the last time"
	}
}

// next returns the goroutine to run now, or nil if there is none. price is that
// of leaving the running one, if it can go on.
func (r *run) next(price int) *goroutine {
	able := r.able[:0]
	if r.running.able() {
		able = append(able, r.running)
	} else {
		price = 0
	}
	for _, g := range r.goroutines {
		if g != r.running && g.able() {
			able = append(able, g)
		}
	}
	if r.able = able; len(able) == 0 {
		return r.stalled()
	}
	r.options = r.options[:0]
	for _, g := range able {
		r.options = append(r.options, g.name)
	}
	return able[r.choose(r.options, price)]
}

// stalled is next when no goroutine can go on.
func (r *run) stalled() *goroutine {
	var blocked []int
	for _, g := range r.goroutines {
		if g.idling {
			return g
		}
		if !g.ended && !g.latent {
			blocked = append(blocked, g.id)
		}
	}
	if blocked != nil {
		r.failure = fmt.Sprintf("deadlock: goroutines %v are blocked for ever", blocked)
	}
	return nil
}

func (r *run) choose(options []hash, price int) int {
	if r.fixed || len(options) == 1 {
		return 0
	}
	i, err := r.decide(r.state, options, price)
	if err != nil {
		r.failure = err.Error()
	}
	return i
}

// fail ends the run. It is called by the running goroutine, and never returns.
func (r *run) fail(why string) {
	r.failure = why
	r.note()
	r.running.yield(struct{}{})
}

// record adds an event to the running goroutine's history.
func (r *run) record(event hash) {
	g := r.running
	r.state -= g.history
	g.history = g.history.with(event)
	r.state += g.history
}

// await lets other goroutines run, and returns at a moment when ready, which
// may be nil, is true.
func await(ready func() bool) {
	if r := current; r != nil {
		r.step(ready, 1)
	}
}

func (r *run) step(ready func() bool, price int) {
	if r.steps++; r.steps > maxSteps {
		r.fail("livelock: the schedule does not end")
	}
	g := r.running
	g.ready = ready
	if price == 0 || r.mayPreempt() || !g.able() {
		if next := r.next(price); next != g || r.failure != "" {
			r.note()
			r.running = next
			g.yield(struct{}{})
		}
	}
	g.ready = nil
	r.record(0)
}

// read records that the running goroutine has seen o.
func (o *object) read() {
	if r := current; r != nil && o.serial == r.serial {
		r.record(o.written)
	}
}

// mark records that the running goroutine has changed o.
func (o *object) mark() {
	if r := current; r != nil {
		o.read()
		o.serial, o.written = r.serial, r.running.history
	}
}

// write is mark, after which others may run. They can then catch a write that
// comes before the data that it should publish.
func (o *object) write() {
	o.mark()
	await(nil)
}
