package inspect

import "slices"

func watchOf(name string) *watch {
	live.mu.Lock()
	defer live.mu.Unlock()
	entries := slices.Collect(live.entries.All())
	return &entries[slices.IndexFunc(entries, func(e *Entry) bool { return e.group.Name() == name })].watch
}

// InRound reports whether the named group's timer is to end a round.
func InRound(name string) bool { return watchOf(name).brisk.Load() }

// StopTimer stops the named group's timer, and reports whether it was set.
func StopTimer(name string) bool {
	w := watchOf(name)
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.timer != nil && w.timer.Stop()
}
