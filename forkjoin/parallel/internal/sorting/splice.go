package sorting

import (
	"slices"

	"github.com/magpie/magpie/forkjoin/parallel/internal/control"
)

// Splicing moves sorted runs within a slice, and puts strays between their elements.
// The runs are cut into pieces, each with a source and a destination, and one's
// destination may cover others' sources. So the pieces go in waves, in an order in
// which none covers the source of a later wave. The pieces of a wave first save the
// parts of their sources that lie outside their own destinations, and then all move
// at once. If the elements have not far to go, one wave does it all.
const (
	splicePieces = 1024

	// wavePieces is the number of whole pieces that a wave can save, for each
	// worker. Fewer stay in the cache, but the workers meet more often.
	wavePieces = 8
)

// A piece is s[lo:hi] and the strays that go among those elements.
type piece struct {
	lo, hi   int
	from, to int // its strays
	base     int // where its run starts, from which their ranks count
	at       int // where its destination starts
	saved    int // where in the wave's buffer it saves
}

func (p *piece) end() int { return p.at + p.hi - p.lo + p.to - p.from }

// inside returns the part of the source that is within the destination.
func (p *piece) inside() (lo, hi int) {
	return min(max(p.at, p.lo), p.hi), min(max(p.end(), p.lo), p.hi)
}

func (p *piece) outside() int {
	lo, hi := p.inside()
	return p.hi - p.lo - (hi - lo)
}

// splice fills s from its runs, which are not empty, and the strays. Stray i goes
// after ranks[i] elements of its run. It completes even in a stopped scope.
func splice[E any](sc control.Scope, s []E, runs []run, strays []E, ranks []uint32, pass int) {
	size := max(len(s)/splicePieces, min(pass, 2*compareGrain))
	pieces := cutPieces(runs, ranks, size)
	orderPieces(pieces)

	// With the strays, the buffer should stay near a sixteenth of s.
	room := 0
	if sc.Width() > 1 && len(s)/2 >= pass {
		for i := range pieces {
			room += pieces[i].outside()
		}
		room = min(room, wavePieces*sc.Width()*size, max(len(s)/16-len(strays), len(s)/64, 2*size))
	}
	buf := make([]E, room)

	for len(pieces) > 0 {
		n := 0
		for used := 0; n < len(pieces) && used+pieces[n].outside() <= room; n++ {
			pieces[n].saved = used
			used += pieces[n].outside()
		}
		if n < 2 { // alone, it need save nothing
			p := &pieces[0]
			shift(s, s[p.lo:p.hi], p.lo, p, ranks)
			insert(s, strays, p, ranks)
			pieces = pieces[1:]
			continue
		}
		spliceWave(sc, s, pieces[:n], strays, ranks, buf, min(pass, 8*compareGrain)/size)
		pieces = pieces[n:]
	}
}

func spliceWave[E any](sc control.Scope, s []E, wave []piece, strays []E, ranks []uint32, buf []E, grain int) {
	spread(sc, len(wave), grain, func(_ control.Scope, i, end int) {
		for _, p := range wave[i:end] {
			lo, hi := p.inside()
			saved := buf[p.saved:]
			copy(saved[copy(saved, s[p.lo:lo]):], s[hi:p.hi])
		}
	})
	spread(sc, len(wave), grain, func(_ control.Scope, i, end int) {
		for _, p := range wave[i:end] {
			lo, hi := p.inside()
			saved := buf[p.saved:][:p.outside()]
			shift(s, s[lo:hi], lo, &p, ranks)
			shift(s, saved[:lo-p.lo], p.lo, &p, ranks)
			shift(s, saved[lo-p.lo:], hi, &p, ranks)
			insert(s, strays, &p, ranks)
		}
	})
}

// cutPieces returns pieces of at most size elements and size strays, in order.
func cutPieces(runs []run, ranks []uint32, size int) []piece {
	pieces := make([]piece, 0, len(runs)+(runs[len(runs)-1].hi+len(ranks))/size)
	at := 0
	for i, r := range runs {
		end := len(ranks)
		if i+1 < len(runs) {
			end = runs[i+1].before
		}
		for lo, from := r.lo, r.before; lo < r.hi || from < end; {
			p := piece{lo: lo, hi: min(lo+size, r.hi), from: from, base: r.lo, at: at}
			n, _ := slices.BinarySearch(ranks[from:min(from+size, end)], uint32(p.hi-r.lo+1))
			if p.to = from + n; n == size {
				p.hi = r.lo + int(ranks[p.to-1])
			}
			pieces = append(pieces, p)
			lo, from, at = p.hi, p.to, p.end()
		}
	}
	return pieces
}

// orderPieces puts each piece after those whose sources it covers. If it covers a
// later one's, so does every piece between them, so each such chain is reversed.
func orderPieces(pieces []piece) {
	start := 0
	for i := range pieces {
		if i+1 == len(pieces) || pieces[i].end() <= pieces[i+1].lo {
			slices.Reverse(pieces[start : i+1])
			start = i + 1
		}
	}
}

// shift moves to their places in s the elements of p that were at lo and are in src,
// which may be part of s.
func shift[E any](s, src []E, lo int, p *piece, ranks []uint32) {
	if len(src) == 0 {
		return
	}
	// The stretch after i strays moves by distance+i.
	ranks = ranks[p.from:p.to]
	distance := p.at - p.lo
	move := func(i int) {
		a, b := 0, len(src)
		if i > 0 {
			a = max(a, p.base+int(ranks[i-1])-lo)
		}
		if i < len(ranks) {
			b = min(b, p.base+int(ranks[i])-lo)
		}
		if a < b {
			copy(s[lo+a+distance+i:], src[a:b])
		}
	}
	down := min(max(-distance, 0), len(ranks)+1)
	for i := range down {
		move(i)
	}
	for i := len(ranks); i >= down; i-- {
		move(i)
	}
}

// insert puts the strays of p in their places.
func insert[E any](s, strays []E, p *piece, ranks []uint32) {
	at := p.at - p.lo + p.base
	for i, rank := range ranks[p.from:p.to] {
		s[at+int(rank)+i] = strays[p.from+i]
	}
}
