package osthread

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/unix"
)

// MaxName is the length in bytes of the longest thread name.
const MaxName = 15

// IsMain reports whether the calling thread stands for the whole process, so
// that naming or pinning it would name or pin the process.
func IsMain() bool { return unix.Gettid() == unix.Getpid() }

// SetName names the calling thread, which must be locked, until undo is called.
func SetName(name string) (undo func() error, err error) {
	var old, buf [MaxName + 1]byte
	copy(buf[:MaxName], name)
	if err := errors.Join(prctlName(unix.PR_GET_NAME, &old), prctlName(unix.PR_SET_NAME, &buf)); err != nil {
		return nil, err
	}
	return func() error { return prctlName(unix.PR_SET_NAME, &old) }, nil
}

func prctlName(op uintptr, name *[MaxName + 1]byte) error {
	// Not unix.Prctl: the stack may move under a pointer passed to it as a uintptr.
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, op, uintptr(unsafe.Pointer(name)), 0); errno != 0 {
		return errno
	}
	return nil
}
