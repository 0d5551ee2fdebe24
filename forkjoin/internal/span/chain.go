package span

import "time"

// A chain is a sequence of stretches of task time, each of which had to follow
// the one before. It is a value: copying it shares nothing that can change.
type chain struct {
	length  time.Duration
	stay           // the last stretches
	before  stay   // those on the path before
	earlier *tally // the rest
}

// A stay is some time on one path.
type stay struct {
	path *path
	time time.Duration
}

// on returns c, ready to be lengthened on p. Recursion stays on one path, and a
// loop of forks on two, so neither allocates.
func (c chain) on(p *path) chain {
	switch {
	case p == c.path:
	case p == c.before.path:
		c.stay, c.before = c.before, c.stay
	case c.time == 0:
		c.path = p
	default:
		c.stay, c.before, c.earlier = stay{path: p}, c.stay, c.earlier.with(c.before)
	}
	return c
}

// total returns all of c's time, by path.
func (c chain) total() *tally { return c.earlier.with(c.before).with(c.stay) }

// A tally is an immutable table of times by path id, in which nil is empty. It
// is a trie, so a changed copy shares all but a few nodes with the original.
type tally struct {
	time time.Duration // of id 0
	rest [radix]*tally // rest[i] holds id 1+i+radix*n as its n
}

const radix = 4

func (t *tally) with(s stay) *tally {
	if s.time == 0 {
		return t
	}
	return t.plus(s.path.id, s.time)
}

// plus returns a copy of t with d added to the time of id.
func (t *tally) plus(id int, d time.Duration) *tally {
	u := new(tally)
	if t != nil {
		*u = *t
	}
	if id == 0 {
		u.time += d
	} else {
		i := (id - 1) % radix
		u.rest[i] = u.rest[i].plus((id-1)/radix, d)
	}
	return u
}

func (t *tally) get(id int) time.Duration {
	for ; t != nil; t, id = t.rest[(id-1)%radix], (id-1)/radix {
		if id == 0 {
			return t.time
		}
	}
	return 0
}
