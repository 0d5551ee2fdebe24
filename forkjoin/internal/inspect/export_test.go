package inspect

import "slices"

func watchOf(name string) *watch {
	entries := listed()
	return &entries[slices.IndexFunc(entries, func(e *Entry) bool { return e.group.Name() == name })].watch
}

// InRound reports whether the named group's timer is to end a round.
func InRound(name string) bool { return watchOf(name).brisk.Load() }

// Watching reports whether the named group's entry wants a tick.
func Watching(name string) bool {
	w := watchOf(name)
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.due != 0
}
