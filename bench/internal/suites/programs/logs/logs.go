// Package logs totals a web server's log by client. The totals are in any order.
package logs

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

type Record struct {
	client        string
	status, bytes int32
}

// NewInput returns records in which a few clients make most of the requests. Each
// has its own copy of the address, as it would if it had been read from a file.
func NewInput(n int) []Record {
	r := rand.New(rand.NewPCG(5, 1))
	clients := make([]string, n/10)
	for i := range clients {
		clients[i] = fmt.Sprintf("10.%d.%d.%d", i>>16, byte(i>>8), byte(i))
	}
	zipf := rand.NewZipf(r, 1.1, 10, uint64(len(clients)-1))
	records := make([]Record, n)
	for i := range records {
		records[i] = Record{strings.Clone(clients[zipf.Uint64()]), 200 + 300*(r.Int32N(50)/49), r.Int32N(1 << 16)}
	}
	return records
}

// A Sum is what is totalled for each client.
type Sum struct{ requests, errors, bytes int64 }

func (r Record) sum() Sum { return Sum{1, int64(r.status / 500), int64(r.bytes)} }

func (a Sum) plus(b Sum) Sum {
	return Sum{a.requests + b.requests, a.errors + b.errors, a.bytes + b.bytes}
}

// Totals has the sum for each client at the same index.
type Totals struct {
	Clients []string
	Sums    []Sum
}
