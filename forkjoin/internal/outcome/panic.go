package outcome

import (
	"bytes"
	"errors"
	"runtime/debug"
	"slices"

	"github.com/magpie/magpie/forkjoin/fault"
)

// ErrGoexit is the Value of a PanicError for runtime.Goexit.
var ErrGoexit = errors.New("runtime.Goexit was called")

// Recovered wraps the result of recover, where nil means runtime.Goexit. Call it
// from the deferred function, while the stack still shows the cause.
func Recovered(v any) *fault.PanicError {
	if p, ok := v.(*fault.PanicError); ok && p != nil {
		return p
	}
	if v == nil {
		v = ErrGoexit
	}
	return &fault.PanicError{Value: v, Stack: withoutLabels(debug.Stack())}
}

// withoutLabels cuts the first line of the caller's stack down to its number and
// state. Go may print pprof labels there, in a form that varies with its version,
// and they may be private, whereas the text of an error travels.
func withoutLabels(stack []byte) []byte {
	header, frames, _ := bytes.Cut(stack, []byte("\n"))
	goroutine, _, _ := bytes.Cut(header, []byte(" ["))
	return slices.Concat(goroutine, []byte(" [running]:\n"), frames)
}

// Panics returns the panics in err, but not one that is only a cancellation's cause.
func Panics(err error) (panics []*fault.PanicError) {
	walk(err, func(p *fault.PanicError) { panics = append(panics, p) }, func(error) {})
	return panics
}
