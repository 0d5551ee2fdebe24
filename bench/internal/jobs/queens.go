package jobs

import (
	"math/bits"

	"github.com/magpie/magpie/forkjoin"
)

// queensSolutions is sequence A000170 of the OEIS.
var queensSolutions = [...]uint64{1, 1, 0, 0, 2, 10, 4, 40, 92, 352, 724, 2680, 14200, 73712, 365596}

// A board holds bit masks over the next row: the empty columns, the squares
// attacked along each diagonal, and the squares still to try.
type board struct{ empty, left, right, tries uint32 }

// Queens counts the ways to place n queens.
func Queens(n int) Recursion[board, uint64] {
	all := uint32(1)<<n - 1
	return Recursion[board, uint64]{
		input: Given(board{empty: all, tries: all}), Want: queensSolutions[n],
		split: queensSplit, guarded: guardedQueens, serial: queensSerial, perFork: queensPerFork, cutoff: queensCutoff,
	}
}

// place puts a queen on one square of the next row.
func (b board) place(square uint32) board {
	empty, left, right := b.empty^square, (b.left|square)<<1, (b.right|square)>>1
	return board{empty, left, right, empty &^ (left | right)}
}

// forced places queens for as long as there is exactly one square to try.
func (b board) forced() board {
	for b.tries != 0 && b.tries&(b.tries-1) == 0 {
		b = b.place(b.tries)
	}
	return b
}

// choices divides the squares to try into the first and the rest.
func (b board) choices() (first, rest board) {
	first, rest = b, b
	first.tries &= -b.tries
	rest.tries ^= first.tries
	return first, rest
}

// solved is 1 if every column has its queen, and else 0.
func (b board) solved() uint64 {
	if b.empty == 0 {
		return 1
	}
	return 0
}

func queensSplit(t *forkjoin.Task, b board) uint64 {
	if b = b.forced(); b.tries == 0 {
		return b.solved()
	}
	first, rest := b.choices()
	x, y := forkjoin.Split(t, queensSplit, first, rest)
	return x + y
}

func queensSerial(b board) uint64 {
	count := b.solved()
	for tries := b.tries; tries != 0; tries &= tries - 1 {
		count += queensSerial(b.place(tries & -tries))
	}
	return count
}

func queensPerFork(b board) uint64 { return queensGo(queensPerFork, b) }

// queensCutoff places the last ten queens serially, at the usual grain.
func queensCutoff(b board, grain int) uint64 {
	if bits.OnesCount32(b.empty) <= 10+grain {
		return queensSerial(b)
	}
	return queensGo(func(b board) uint64 { return queensCutoff(b, grain) }, b)
}

// queensGo forks once, and goes on with next.
func queensGo(next func(board) uint64, b board) uint64 {
	if b = b.forced(); b.tries == 0 {
		return b.solved()
	}
	first, rest := b.choices()
	x, y := goBoth(next, first, rest)
	return x + y
}
