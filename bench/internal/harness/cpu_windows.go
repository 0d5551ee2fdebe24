package harness

import (
	"syscall"
	"time"
)

// cpuTime is the user and system time that the process has used.
func cpuTime() (time.Duration, error) {
	self, err := syscall.GetCurrentProcess()
	if err != nil {
		return 0, err
	}
	var created, exited, system, user syscall.Filetime
	err = syscall.GetProcessTimes(self, &created, &exited, &system, &user)
	ticks := func(t syscall.Filetime) time.Duration {
		return time.Duration(t.HighDateTime)<<32 | time.Duration(t.LowDateTime)
	}
	return (ticks(system) + ticks(user)) * 100 * time.Nanosecond, err
}
