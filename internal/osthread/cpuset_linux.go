package osthread

import (
	"math/bits"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A cpuSet is the kernel's mask of CPUs. A unix.CPUSet stops at 1,024.
type cpuSet []uint

// newCPUSet returns a set with room for the CPUs below size, which holds the given ones.
func newCPUSet(size int, cpus ...int) cpuSet {
	s := make(cpuSet, (size+bits.UintSize-1)/bits.UintSize)
	for _, cpu := range cpus {
		s[cpu/bits.UintSize] |= 1 << (cpu % bits.UintSize)
	}
	return s
}

func (s cpuSet) list() (cpus []int) {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			cpus = append(cpus, i*bits.UintSize+bits.TrailingZeros(word))
		}
	}
	return cpus
}

// call makes one of the two system calls that read and write a thread's set.
func (s cpuSet) call(trap uintptr, tid int) error {
	size := uintptr(len(s) * bits.UintSize / 8)
	if _, _, errno := unix.RawSyscall(trap, uintptr(tid), size, uintptr(unsafe.Pointer(&s[0]))); errno != 0 {
		return errno
	}
	return nil
}
