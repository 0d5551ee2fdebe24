//go:build !linux

package osthread

import (
	"errors"
	"fmt"
	"runtime"
)

// MaxName is the length in bytes of the longest thread name.
const MaxName = 15

// IsMain returns false: no thread is named or pinned on this system.
func IsMain() bool { return false }

// CPUs returns an error: this system cannot pin threads.
func CPUs() ([]int, error) {
	return nil, fmt.Errorf("%w on %s", errors.ErrUnsupported, runtime.GOOS)
}

// Pin returns an error: this system cannot pin threads.
func Pin(owner any, cpus []int) (undo func() error, err error) { return nil, errors.ErrUnsupported }

// SetName returns an error: this system cannot name threads.
func SetName(string) (undo func() error, err error) { return nil, errors.ErrUnsupported }
