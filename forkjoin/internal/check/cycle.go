package check

import "slices"

// A cycle is a ring of pieces that wait for each other. The scheduler writes it
// and hands it to the piece whose wait would close it.
type cycle struct {
	written edge
	results []Result
	dones   []<-chan struct{} // of the waits on the way
}

// findCycle returns the cycle that p would close by waiting for r, or nil. A
// piece counts as waiting for its children from the moment that it starts them.
func (ws *waits) findCycle(p *Piece, r Result) *cycle {
	if owner := ws.owners[r]; p.result == nil || owner != nil && owner.parent == p {
		return nil
	}
	type step struct {
		result Result
		from   int               // the index of the step before
		dones  []<-chan struct{} // of the wait that leads here
	}
	steps := []step{{result: r, from: -1}}
	seen := map[Result]bool{r: true}
	for i := 0; i < len(steps); i++ {
		r := steps[i].result
		if r == p.result {
			c := new(cycle)
			for ; i >= 0; i = steps[i].from {
				if r := steps[i].result; r != p.result {
					c.results = append(c.results, r)
				}
				c.dones = append(c.dones, steps[i].dones...)
			}
			c.results = append(c.results, p.result)
			slices.Reverse(c.results)
			return c
		}
		if r.Settled() {
			continue
		}
		visit := func(next Result, dones []<-chan struct{}) {
			if !seen[next] {
				seen[next] = true
				steps = append(steps, step{next, i, dones})
			}
		}
		if q := ws.owners[r]; q != nil {
			for k := range q.family {
				for child := range q.family[k].All() {
					visit(child.result, nil)
				}
			}
			if q.wait.result != nil {
				visit(q.wait.result, q.wait.dones)
			}
		}
		for _, next := range r.Needs() {
			visit(next, nil)
		}
	}
	return nil
}

// report hands c to p, which keeps its turn if it had one. This is the one answer
// that the race detector sees.
func (s *Scheduler) report(p *Piece, c *cycle) {
	if p.state == loose {
		s.loose++
	} else {
		s.running = p
	}
	Show()
	c.written.release()
	Hide()
	p.cycle.Store(c)
	p.reply(deadlock)
}

func (p *Piece) takeCycle() *cycle {
	Hide()
	c := p.cycle.Swap(nil)
	Show()
	c.written.acquire()
	return c
}

// expired returns the channel that has cut short a wait on c, or nil. The waiter
// has yet to notice, but there is no deadlock.
func (c *cycle) expired() <-chan struct{} {
	if i := slices.IndexFunc(c.dones, closed); i >= 0 {
		return c.dones[i]
	}
	return nil
}
