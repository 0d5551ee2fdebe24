// Package game values positions of Connect Four by alpha-beta search.
//
// Both parallel programs split the principal variation: they search a position's
// first move, and then the others at once. A cut-off stops those still running.
package game

import (
	"context"
	"math/bits"
	"math/rand/v2"
)

const (
	columns, rows = 7, 6
	stride        = rows + 1 // bits for each column; the top one stays clear

	bottom = (1<<(columns*stride) - 1) / (1<<stride - 1)
	board  = bottom * (1<<rows - 1)

	win = 100
)

// A position has the stones of the player to move, and all the stones.
type position struct{ mine, all uint64 }

// An Input is some positions, and the number of moves to look ahead. They stand for
// the turns of a game, so each must be valued before the next is looked at.
type Input struct {
	positions []position
	depth     int
}

// NewInput plays at random from the empty board.
func NewInput(n, depth int) Input {
	r := rand.New(rand.NewPCG(4, 1))
	in := Input{depth: depth}
	for len(in.positions) < n {
		var p position
		for bits.OnesCount64(p.all) < 4 && !p.canWin() {
			moves := p.moves(new([columns]position))
			p = moves[r.IntN(len(moves))]
		}
		if !p.canWin() {
			in.positions = append(in.positions, p)
		}
	}
	return in
}

// threats returns the empty cells that would give stones four in a line.
func (p position) threats(stones uint64) (cells uint64) {
	for _, d := range [...]uint{1, stride - 1, stride, stride + 1} {
		below, above := stones<<d&(stones<<(2*d)), stones>>d&(stones>>(2*d))
		cells |= below&(stones<<(3*d)|stones>>d) | above&(stones>>(3*d)|stones<<d)
	}
	return cells & board &^ p.all
}

func (p position) canWin() bool { return p.threats(p.mine)&(p.all+bottom) != 0 }

// moves returns the positions after each move, the central columns first.
func (p position) moves(buf *[columns]position) []position {
	moves := buf[:0]
	for _, c := range [columns]int{3, 2, 4, 1, 5, 0, 6} {
		if cell := (p.all + bottom) & ((1<<rows - 1) << (c * stride)); cell != 0 {
			moves = append(moves, position{p.mine ^ p.all, p.all | cell})
		}
	}
	return moves
}

// settled returns the value of p for the player to move, if it needs no search.
func (p position) settled(depth int) (value int, ok bool) {
	switch {
	case p.canWin():
		return win, true
	case depth == 0 || p.all == board:
		return bits.OnesCount64(p.threats(p.mine)) - bits.OnesCount64(p.threats(p.mine^p.all)), true
	}
	return 0, false
}

// search returns the value of p if that is between alpha and beta, and otherwise
// the nearer bound or beyond. Once ctx ends, the result means nothing.
func search(ctx context.Context, p position, depth, alpha, beta int) int {
	if value, ok := p.settled(depth); ok || depth > 2 && ctx.Err() != nil {
		return value
	}
	var buf [columns]position
	for _, next := range p.moves(&buf) {
		if alpha = max(alpha, -search(ctx, next, depth-1, -beta, -alpha)); alpha >= beta {
			break
		}
	}
	return alpha
}
