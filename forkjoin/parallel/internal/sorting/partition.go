package sorting

import "github.com/magpie/magpie/forkjoin/parallel/internal/control"

// partition is order.partition, divided among width workers. They partition a few
// chunks each, and then the elements on the wrong side of the whole change places.
func (q *quicksorter[E]) partition(sc control.Scope, s []E, pivot E, orEqual bool, width int) int {
	if width < 2 || len(s) < 2*q.chunk {
		return q.order.partition(sc, s, pivot, orEqual)
	}
	each := func(n int, fn func(i int)) {
		if sc.Task != nil && len(s) >= 2*q.pass {
			control.EachBlock(sc, n, 1, func(i, _, _ int) { fn(i) })
			return
		}
		for i := range n {
			fn(i)
		}
	}
	size := control.CeilDiv(len(s), min(4*width, len(s)/q.chunk))
	fronts := make([]int, control.CeilDiv(len(s), size))
	each(len(fronts), func(i int) {
		fronts[i] = q.order.partition(sc, s[i*size:min((i+1)*size, len(s))], pivot, orEqual)
	})
	total := 0
	for _, n := range fronts {
		total += n
	}

	// Match the back parts before total with the front parts after it.
	pairs := make([][2][]E, 0, len(fronts))
	var back, front []E
	for i, j := 0, total/size; ; {
		for ; len(back) == 0 && i*size < total; i++ {
			back = s[min(i*size+fronts[i], total):min((i+1)*size, total)]
		}
		for ; len(front) == 0 && j < len(fronts); j++ {
			front = s[max(j*size, total):max(j*size+fronts[j], total)]
		}
		n := min(len(back), len(front))
		if n == 0 {
			break
		}
		pairs = append(pairs, [2][]E{back[:n], front[:n]})
		back, front = back[n:], front[n:]
	}
	each(len(pairs), func(i int) { exchange(pairs[i][0], pairs[i][1]) })
	return total
}

// exchange swaps each element of a with that of b, in order. They may overlap.
func exchange[E any](a, b []E) {
	b = b[:len(a)]
	for i := range a {
		a[i], b[i] = b[i], a[i]
	}
}
