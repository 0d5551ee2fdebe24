package harness

import (
	"errors"
	"time"
)

// CPUPerSecond makes a sample of the process's CPU time, in nanoseconds, for
// each second that fn takes.
func CPUPerSecond(fn func() error) Sample {
	return func() (float64, error) {
		before, err := cpuTime()
		if err != nil {
			return 0, err
		}
		wall, runErr := Timed(fn)()
		after, err := cpuTime()
		return float64(after-before) / wall * float64(time.Second), errors.Join(runErr, err)
	}
}

// CPUTime makes a sample of the process's CPU time during fn, in nanoseconds.
func CPUTime(fn func() error) Sample {
	return func() (float64, error) {
		before, err := cpuTime()
		if err != nil {
			return 0, err
		}
		runErr := fn()
		after, err := cpuTime()
		return float64(after - before), errors.Join(runErr, err)
	}
}
