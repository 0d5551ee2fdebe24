// Package sim runs a concurrent program one goroutine at a time, under every
// schedule that needs no more than a given number of preemptions.
//
// The program must synchronise only through this package, whose types and
// functions stand in for those of the language and its library. It may lose the
// processor before each such operation, and after each that writes. A switch is
// a preemption if the goroutine could have gone on; other switches are free.
//
// Schedules that differ only in the order of independent operations reach the
// same state, and only the first to arrive is varied further. A state is known
// by a hash of which write each operation saw. So the search is complete, up to
// its bound, for programs that have no data race.
package sim

import (
	"fmt"
	"slices"
)

// A Result describes a search.
type Result struct {
	Schedules int // run from start to end
	Longest   int // the most operations in one of them

	// Preemptions is the number in the failing schedule, which is the least
	// that any failure needs. If none failed, it is the bound.
	Preemptions int

	Failure string // empty if every schedule passed
	Trace   string // the switches of the failing schedule, if it is number Traced
}

// Traced is the number of the one schedule to trace, counting from 1. Tracing is
// slow, so find a failure first and then repeat the search.
var Traced int

// A detour is a schedule: that of its parent, but with a different option at
// one step, and the first option at each after that.
type detour struct {
	parent *detour
	step   int32
	option int32
	move   hash // of the state and the option
}

// A search holds the schedules still to run.
type search struct {
	todo  [][]*detour   // by number of preemptions
	seen  map[hash]int8 // the fewest preemptions with which each move is made
	merge bool
}

// Explore runs program under every schedule with at most bound preemptions,
// fewest first, until one fails. A schedule fails if it calls Assert with false,
// panics, leaves a goroutine blocked for ever, or never ends.
//
// program must do the same again under the same schedule. A failure abandons
// its goroutines, along with any global lock that they hold.
func Explore(bound int, program func()) Result { return explore(bound, true, program) }

func explore(bound int, merge bool, program func()) (res Result) {
	// One run beforehand fills whatever the program initialises lazily.
	r := &run{traced: Traced == 1}
	r.execute(program)

	s := &search{todo: make([][]*detour, bound+1), seen: map[hash]int8{}, merge: merge}
	s.todo[0] = []*detour{nil}
	for cost := 0; cost <= bound && r.failure == ""; cost++ {
		res.Preemptions = cost
		for len(s.todo[cost]) > 0 && r.failure == "" {
			last := len(s.todo[cost]) - 1
			d := s.todo[cost][last]
			s.todo[cost] = s.todo[cost][:last]
			if d != nil && merge && int(s.seen[d.move]) < cost {
				continue // made more cheaply since it was queued
			}
			res.Schedules++
			r = &run{route: s.follow(d, cost), traced: res.Schedules == Traced}
			r.execute(program)
			res.Longest = max(res.Longest, int(r.steps))
		}
	}
	if r.failure != "" {
		res.Schedules = max(res.Schedules, 1)
		res.Failure, res.Trace = r.failure, r.trace
	}
	return res
}

// claim reports whether move is new at this cost, and records it.
func (s *search) claim(move hash, cost int) bool {
	if !s.merge {
		return true
	}
	if least, ok := s.seen[move]; ok && int(least) <= cost {
		return false
	}
	s.seen[move] = int8(cost)
	return true
}

// A route makes one run's decisions. The zero route always takes the first option.
type route struct {
	search   *search // nil once there is nothing new to find
	schedule *detour
	ahead    []*detour // the detours still to take, in order
	cost     int
	steps    int32
}

func (s *search) follow(schedule *detour, cost int) route {
	p := route{search: s, schedule: schedule, cost: cost}
	for d := schedule; d != nil; d = d.parent {
		p.ahead = append(p.ahead, d)
	}
	slices.Reverse(p.ahead)
	return p
}

// mayPreempt reports whether a preemption at this step is to be made or queued.
func (p *route) mayPreempt() bool {
	if len(p.ahead) > 0 {
		return p.ahead[0].step == p.steps
	}
	return p.search != nil && p.cost+1 < len(p.search.todo)
}

// decide returns the index of the option to take in the given state. Past the
// last detour it queues the other options, each of which costs price.
func (p *route) decide(state hash, options []hash, price int) (int, error) {
	if len(p.ahead) > 0 {
		d := p.ahead[0]
		if d.step != p.steps {
			return 0, nil
		}
		if int(d.option) >= len(options) || state.with(options[d.option]) != d.move {
			return 0, fmt.Errorf("the program is not deterministic: step %d differs from the last time", d.step)
		}
		p.ahead = p.ahead[1:]
		return int(d.option), nil
	}
	s := p.search
	if s == nil {
		return 0, nil
	}
	if cost := p.cost + price; cost < len(s.todo) {
		for i := 1; i < len(options); i++ {
			if move := state.with(options[i]); s.claim(move, cost) {
				s.todo[cost] = append(s.todo[cost], &detour{p.schedule, p.steps, int32(i), move})
			}
		}
	}
	if !s.claim(state.with(options[0]), p.cost) {
		p.search = nil
	}
	return 0, nil
}

// A hash stands for a history.
type hash uint64

// with returns the history h followed by event.
func (h hash) with(event hash) hash {
	x := h*0x9e3779b97f4a7c15 + event + 1
	x = (x ^ x>>32) * 0xd6e8feb86659fd93
	x = (x ^ x>>32) * 0xd6e8feb86659fd93
	return x ^ x>>32
}
