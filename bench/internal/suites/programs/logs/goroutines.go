package logs

import (
	"hash/maphash"
	"runtime"
	"sync"
)

// Goroutines totals a share of the records on each CPU, and then merges a shard of
// the clients on each.
func Goroutines(records []Record) (all Totals, err error) {
	n, seed := runtime.GOMAXPROCS(0), maphash.MakeSeed()
	parts, byShard := make([]Totals, n), make([][][]int, n)
	var wg sync.WaitGroup
	for w := range n {
		wg.Go(func() {
			parts[w], _ = Serial(records[len(records)*w/n : len(records)*(w+1)/n])
			byShard[w] = make([][]int, n)
			for i, client := range parts[w].Clients {
				shard := maphash.String(seed, client) % uint64(n)
				byShard[w][shard] = append(byShard[w][shard], i)
			}
		})
	}
	wg.Wait()
	shards := make([]Totals, n)
	for shard := range n {
		wg.Go(func() {
			t := newTable(len(records) / recordsEach / n)
			for w, part := range parts {
				for _, i := range byShard[w][shard] {
					t.add(part.Clients[i], part.Sums[i])
				}
			}
			shards[shard] = t.Totals
		})
	}
	wg.Wait()
	for _, t := range shards {
		all.Clients, all.Sums = append(all.Clients, t.Clients...), append(all.Sums, t.Sums...)
	}
	return all, nil
}
