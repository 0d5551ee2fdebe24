//go:build !race

package check

const lingering = 0

// Hide makes the race detector ignore the caller's synchronisation until Show.
func Hide() {}

// Show undoes Hide.
func Show() {}

func (e *edge) release() {}
func (e *edge) acquire() {}
