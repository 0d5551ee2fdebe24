package mixed

import (
	"errors"
	"sync"
	"time"

	"github.com/magpie/magpie/bench/internal/harness"
)

// arrivalGap is the time between two light calls.
const arrivalGap = 2 * time.Millisecond

// An outcome is what a heavy job and the light calls beside it took, in nanoseconds.
type outcome struct {
	heavy float64
	light []float64
}

func (o outcome) p99() float64 { return harness.Quantile(o.light, 0.99) }

func (o outcome) heavyTime() float64 { return o.heavy }

// beside makes light calls on a timetable for as long as heavy runs. Each has a
// goroutine, and is timed from when it was due, so a stall counts against every
// call that it delays.
func beside(heavy, light func() error) (o outcome, err error) {
	var (
		calls sync.WaitGroup
		mu    sync.Mutex
	)
	ended := make(chan time.Time, 1)
	calls.Go(func() {
		ns, heavyErr := harness.Timed(heavy)()
		ended <- time.Now()
		mu.Lock()
		defer mu.Unlock()
		o.heavy, err = ns, errors.Join(err, heavyErr)
	})
	var end time.Time
	for due := time.Now(); end.IsZero() || due.Before(end); due = due.Add(arrivalGap) {
		time.Sleep(time.Until(due))
		calls.Go(func() {
			lightErr := light()
			took := time.Since(due)
			mu.Lock()
			defer mu.Unlock()
			o.light, err = append(o.light, float64(took)), errors.Join(err, lightErr)
		})
		select {
		case end = <-ended:
		default:
		}
	}
	calls.Wait()
	return o, err
}

// sampleBeside makes a sample of one figure of the outcome.
func sampleBeside(figure func(outcome) float64, heavy, light func() error) harness.Sample {
	return func() (float64, error) {
		o, err := beside(heavy, light)
		return figure(o), err
	}
}
