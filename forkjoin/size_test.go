package forkjoin

import (
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
)

// A fork allocates one of these, and nothing else.
func TestAForkTakesAtMost96Bytes(t *testing.T) {
	assert.LessOrEqual(t, unsafe.Sizeof(valueCall[int]{}), uintptr(96))
}
