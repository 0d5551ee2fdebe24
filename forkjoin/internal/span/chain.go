package span

import "time"

// A chain is a sequence of stretches of task time, each of which had to follow
// the one before. It is a value: copying it shares nothing that can change.
type chain struct {
	length  time.Duration
	path    *path         // of the last stretches
	recent  time.Duration // their length
	earlier *tally        // the rest
}

// on returns c, ready to be lengthened on p. Recursion stays on one path, and
// so allocates nothing.
func (c chain) on(p *path) chain {
	if c.path != p && c.recent > 0 {
		c.earlier, c.recent = c.earlier.plus(c.path.id, c.recent), 0
	}
	c.path = p
	return c
}

// A tally is an immutable table of times by path id, in which nil is empty. It
// is a trie, so a changed copy shares all but a few nodes with the original.
type tally struct {
	time time.Duration // of id 0
	rest [radix]*tally // rest[i] holds id 1+i+radix*n as its n
}

const radix = 4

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
