package compress

import (
	"context"
	"io"

	"github.com/magpie/magpie/forkjoin/parallel"
)

func Magpie(ctx context.Context, w io.Writer, r io.Reader) error {
	return parallel.Pipe(ctx, blocks(r),
		func(_ context.Context, block []byte) ([]byte, error) { return member(block) },
		func(data []byte) error {
			_, err := w.Write(data)
			return err
		})
}
