package parallel

import (
	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/internal/engine"
)

// A loop is first halved into a few dozen pieces for each worker, which is
// enough for even costs. A piece is halved further only when its worker has
// nothing left for thieves to take: lazy binary splitting (Tzannes et al.,
// 2010). So an uneven loop is divided, down to single iterations, just where
// the time goes.
const (
	// piecesPerWorker trades the cost of splits against the share of a loop
	// that one call of a Range body can hold up. The loops suite of the bench
	// module set it.
	piecesPerWorker = 32

	// maxPiece bounds the iterations that Range does between looks at its run.
	maxPiece = 1 << 16
)

// A loop is what the pieces of one parallel loop share.
type loop struct {
	// advance does iterations from lo, at least one, and returns the first
	// that it left undone.
	advance func(t *forkjoin.Task, lo, hi int) int

	// stepwise is set if advance looks for demand after every iteration.
	stepwise bool

	longest int // a longer piece is always halved
}

// A piece is the iterations of a loop from lo up to hi.
type piece struct {
	loop   *loop
	lo, hi int

	// A worker cannot split in the middle of an iteration, and any iteration
	// may be a long one. So after a sign of hungry thieves it goes on halving
	// until it holds just one, which leaves all the others within their reach.
	eager bool
}

// run does the iterations below n. The scope must be a task's.
func (l *loop) run(sc scope, n int) {
	l.longest = min(max(n/(sc.width()*piecesPerWorker), 1), maxPiece)
	runPiece(sc.t, piece{loop: l, hi: n})
}

func runPiece(t *forkjoin.Task, p piece) {
	returned := false
	defer failUnless(t, &returned)
	for l := p.loop; p.lo < p.hi && t.Err() == nil; p.lo = l.advance(t, p.lo, p.hi) {
		n := p.hi - p.lo
		if demand := p.eager || (*engine.Task)(t).Demand(); n > l.longest || n > 1 && demand {
			mid := p.lo + n/2
			forkjoin.SplitDo(t, runPiece, piece{l, p.lo, mid, demand && l.stepwise}, piece{l, mid, p.hi, false})
			break
		}
		if p.eager {
			// There is no fork to wait for, but Wait also puts on the deque
			// the halves that the worker has so far kept to itself.
			(*engine.Task)(t).Wait()
		}
	}
	returned = true
}

// each calls body for every index below n, and fails the run if it fails.
func each(sc scope, n int, body func(i int) error) {
	l := loop{stepwise: true, advance: func(t *forkjoin.Task, i, hi int) int {
		for {
			if err := body(i); err != nil {
				t.Fail(err)
				return hi
			}
			if i++; i == hi || t.Err() != nil || (*engine.Task)(t).Demand() {
				return i
			}
		}
	}}
	l.run(sc, n)
}

// eachBlock cuts the indexes below n into blocks of the given size, the last
// perhaps shorter, and calls body with the number and bounds of each.
func eachBlock(sc scope, n, size int, body func(b, lo, hi int)) {
	each(sc, ceilDiv(n, size), func(b int) error {
		lo := b * size
		body(b, lo, lo+min(size, n-lo))
		return nil
	})
}

func ceilDiv(n, d int) int { return n/d + bit(n%d != 0) }
