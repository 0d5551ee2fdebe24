package compress

import (
	"io"
	"runtime"
)

// aheadEach is the number of blocks in flight for each CPU.
const aheadEach = 4

func Goroutines(w io.Writer, r io.Reader) error {
	type result struct {
		data []byte
		err  error
	}
	n := runtime.GOMAXPROCS(0)
	results, running, stop := make(chan chan result, aheadEach*n), make(chan struct{}, n), make(chan struct{})
	defer close(stop)
	go func() {
		defer close(results)
		for data, err := range blocks(r) {
			done := make(chan result, 1)
			select {
			case results <- done:
			case <-stop:
				return
			}
			go func() {
				running <- struct{}{}
				if err == nil {
					data, err = member(data)
				}
				<-running
				done <- result{data, err}
			}()
		}
	}()
	for done := range results {
		res := <-done
		if res.err == nil {
			_, res.err = w.Write(res.data)
		}
		if res.err != nil {
			return res.err
		}
	}
	return nil
}
