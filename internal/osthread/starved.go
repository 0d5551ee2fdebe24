package osthread

// Starved reports whether the thread is known to want a processor that the system is not
// giving it.
func Starved(id int64) bool {
	before, known := CPUTime(id)
	if !known || !Runnable(id) {
		return false
	}
	after, _ := CPUTime(id)
	return after == before
}
