package engine

import "unsafe"

// Entry is [PC] for a value of a function type F. Package reflect would make the
// function escape, and so cost the caller an allocation for each closure.
func Entry[F any](fn F) uintptr {
	// A function value is nil, or points to a record that starts with the address.
	if record := *(**uintptr)(unsafe.Pointer(&fn)); record != nil {
		return *record
	}
	return 0
}
