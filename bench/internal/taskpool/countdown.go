package taskpool

import (
	"fmt"
	"sync/atomic"

	"github.com/magpie/magpie/bench/internal/harness"
)

// A Countdown is a tiny task that tells when it has run often enough.
type Countdown struct {
	left atomic.Int64
	done chan struct{}
}

func NewCountdown() *Countdown { return &Countdown{done: make(chan struct{}, 1)} }

func (c *Countdown) Task() {
	if c.left.Add(-1) == 0 {
		c.done <- struct{}{}
	}
}

// Await calls submitAll, which must submit the task n times, and waits for them.
func (c *Countdown) Await(n int, submitAll func() error) error {
	if err := harness.Expect(c.left.Swap(int64(n)), 0); err != nil {
		return fmt.Errorf("a task ran twice: %w", err)
	}
	if err := submitAll(); err != nil {
		return err
	}
	<-c.done
	return nil
}
