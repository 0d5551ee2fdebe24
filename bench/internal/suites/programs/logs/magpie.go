package logs

import (
	"context"

	"github.com/magpie/magpie/forkjoin/parallel"
)

func Magpie(ctx context.Context, records []Record) (Totals, error) {
	clients, sums, err := parallel.ReduceBy(ctx, records, func(r Record) (string, Sum) { return r.client, r.sum() }, Sum.plus)
	return Totals{clients, sums}, err
}
