package control

// A plan is the sizes that a loop works with.
type plan struct {
	n     int
	width int  // the workers that it plans for
	quiet bool // it is expected to be too short to share

	// The lengths of the ranges that Cursor.Span gives.
	opening, solo uint64 // the first and the longest, while nobody has joined
	grain         uint64 // the shortest after that
}

const (
	// PiecesPerWorker trades the cost of a call against the share of a loop
	// that one call of a Range body can hold up. The loops suite of the bench
	// module set it.
	PiecesPerWorker = 32

	// soloRanges is about how many ranges Range makes for each worker if none
	// joins it, and leastRanges how many in all. Fewer make a short loop cheaper,
	// but leave more in one range for a worker that comes late, or a context that ends.
	soloRanges  = 4
	leastRanges = 10

	// MaxPiece bounds the iterations that Range does between looks at its run.
	MaxPiece = 1 << 16
)

// planFor returns the plan for a loop of n iterations, where n is positive.
func planFor(sc Scope, n int) plan {
	p := plan{n: n, width: sc.Width(), quiet: sc.quiet()}
	p.grain = uint64(min(CeilDiv(n, p.width*PiecesPerWorker), MaxPiece))
	if p.quiet {
		// However wide the pool. If it turns out dear, a worker joins while most is left.
		p.solo = uint64(max(min(CeilDiv(n, soloRanges), MaxPiece), 1))
		p.opening = p.solo
	} else {
		p.opening, p.solo = p.grain, uint64(min(n/max(p.width*soloRanges, leastRanges), MaxPiece))
	}
	return p
}

// A deal divides a loop of an observed run in advance. Its pieces go to the hands
// in turn, and each hand is a loop of its own, which shares nothing with the others.
//
// That is what lets an observer see what could run in parallel, rather than what
// did: left to itself, a loop that nobody joins in time is one long task.
type deal struct {
	hands int
	piece int // its length
	grain int
	seats int // for the members of each hand
}

// A checked loop has up to checkedMembers members, each of them a goroutine, and
// up to checkedPieces pieces.
const (
	checkedMembers = 256
	checkedPieces  = 1 << 17
)

// dealFor returns the deal for n iterations, where n is positive.
func dealFor(sc Scope, n int, ordered bool) deal {
	d := deal{hands: sc.Width() * PiecesPerWorker, seats: 1}
	d.piece = min(CeilDiv(n, d.hands), MaxPiece)
	if sc.Checking() {
		// The race detector cannot tell apart the iterations of one member, so the
		// seeds deal differently.
		seed := sc.seed()
		d.hands = min(n, checkedMembers)
		if n > checkedMembers {
			d.hands -= 1 + 2*(seed%(checkedMembers/4))
		}
		switch {
		case ordered:
			// It needs no deal: its front hides the members from each other.
			return deal{hands: 1, piece: 1, grain: 1, seats: sc.Limit.Bound(checkedMembers)}
		case seed%5 == 4:
			// However short the loop, its members make several claims and rob each
			// other, as in a long one.
			d.hands = sc.Limit.Bound(2)
			d.piece, d.seats = CeilDiv(n, d.hands), sc.Limit.Bound(checkedMembers)/d.hands
			d.grain = min(CeilDiv(d.piece, 3), MaxPiece)
		case seed%4 < 2:
			d.piece = CeilDiv(n, checkedPieces) // even neighbours are in different hands
		default:
			d.piece = min(CeilDiv(n, d.hands), MaxPiece)
		}
	}
	if d.grain == 0 {
		d.grain = d.piece
	}
	d.hands = sc.Limit.Bound(min(d.hands, CeilDiv(n, d.piece)))
	return d
}

// dealOut is share in an observed run. It reuses no loop, since that would order
// the loop's next user after its last.
func dealOut(sc Scope, n int, ordered bool, work Work) {
	d := dealFor(sc, n, ordered)
	var halves Branch[[2]int]
	play := func(sc Scope, hands [2]int) {
		first, end := hands[0], hands[1]
		if mid := (first + end) / 2; mid > first {
			halves.Split(sc, [2]int{first, mid}, [2]int{mid, end})
			return
		}
		l, grain := newLoop(), uint64(d.grain)
		l.plan = plan{n: n, width: d.seats, opening: grain, solo: grain, grain: grain}
		l.work, l.limit, l.seats = work, sc.Limit, NewLimit(d.seats)
		if sc.Limit != nil && d.seats > 1 {
			l.limit = NewLimit(1) // the seats have used up its places
		}
		l.front.pieces, l.front.length = uint64(CeilDiv(CeilDiv(n, d.piece)-first, d.hands)), uint64(d.piece)
		l.front.first, l.front.stride = uint64(first)*l.front.length, uint64(d.hands)*l.front.length
		l.run(sc.Task)
	}
	halves = BranchOf(play)
	play(sc, [2]int{0, d.hands})
}
