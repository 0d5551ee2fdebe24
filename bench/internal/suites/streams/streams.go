// Package streams measures MapSeq and Pipe behind a source that keeps them waiting.
package streams

import (
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
	"github.com/magpie/magpie/forkjoin/parallel"
)

// A pace is how long the source takes over each element, and the function too.
type pace struct {
	name, about string
	elements    int
	wait        func()
	tens        int // of microseconds, in the function
}

var paces = []pace{
	{"20us", "computes for 20 µs, and a function of 10 µs", 2000, func() { jobs.Spend(2) }, 1},
	{"200us", "computes for 200 µs, and a function of 100 µs", 200, func() { jobs.Spend(20) }, 10},
	{"1ms", "sleeps for 1 ms, and a function of 10 µs", 50, func() { time.Sleep(time.Millisecond) }, 1},
}

const mapSeq, pipe, channel = "magpie, MapSeq", "magpie, Pipe", "a channel and two goroutines"

func Suite() harness.Suite {
	s := harness.Suite{Name: "streams", About: "MapSeq and Pipe behind a slow source", Workloads: workloads}
	for _, p := range paces {
		for _, ours := range []string{mapSeq, pipe} {
			name := "cpu-" + p.name
			s.Targets = append(s.Targets, harness.AtMost(1, fmt.Sprintf("%s, %s, CPU time over that of %s", name, ours, channel),
				harness.Ratio(harness.Median(name, ours, 2), harness.Median(name, channel, 2))))
		}
	}
	return s
}

func workloads(scale harness.Scale) (all []harness.Workload) {
	for _, p := range paces {
		p.elements = harness.Size(scale, p.elements, 5)
		all = append(all, p.workload("cpu-", "CPU time", harness.CPUTime), p.workload("time-", "time", harness.Timed))
	}
	return all
}

func (p pace) workload(prefix, what string, meter harness.Meter) harness.Workload {
	sample := func(sum func() (int, error)) harness.Sample {
		jobs.TenMicroseconds() // calibrate off the clock
		return harness.Per(p.elements, meter(func() error {
			got, err := sum()
			if err != nil {
				return err
			}
			return harness.Expect(got, p.elements*(p.elements-1))
		}))
	}
	ours := func(name string, sum func(context.Context) (int, error)) harness.Contender {
		c := harness.OnContext(func(ctx context.Context) harness.Sample {
			return sample(func() (int, error) { return sum(ctx) })
		})
		c.Name = name
		return c
	}
	return harness.Workload{
		Name: prefix + p.name, About: fmt.Sprintf("%s an element, with a source that %s", what, p.about), Workers: []int{2},
		Contenders: []harness.Contender{
			ours(mapSeq, p.mapSeq), ours(pipe, p.pipe),
			harness.Goroutines(channel, func() harness.Sample { return sample(p.channel) }),
		},
	}
}

func (p pace) source() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range p.elements {
			if p.wait(); !yield(i) {
				return
			}
		}
	}
}

func (p pace) double(x int) (int, error) {
	jobs.Spend(p.tens)
	return 2 * x, nil
}

func (p pace) mapSeq(ctx context.Context) (sum int, _ error) {
	for y, err := range parallel.MapSeq(ctx, p.source(), p.double) {
		if err != nil {
			return 0, err
		}
		sum += y
	}
	return sum, nil
}

func (p pace) pipe(ctx context.Context) (sum int, err error) {
	src := func(yield func(int, error) bool) {
		p.source()(func(x int) bool { return yield(x, nil) })
	}
	err = parallel.Pipe(ctx, src,
		func(_ context.Context, x int) (int, error) { return p.double(x) },
		func(y int) error { sum += y; return nil })
	return sum, err
}

// channel reads on one goroutine, and computes and sums on another.
func (p pace) channel() (sum int, _ error) {
	c := make(chan int, 32) // what Pipe holds on two workers
	go func() {
		defer close(c)
		for x := range p.source() {
			c <- x
		}
	}()
	for x := range c {
		y, _ := p.double(x) // it cannot fail
		sum += y
	}
	return sum, nil
}
