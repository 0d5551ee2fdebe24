package forkjoin

import (
	"testing"
	"unsafe"

	"github.com/magpie/magpie/forkjoin/internal/pool"
	"github.com/stretchr/testify/assert"
)

// A fork allocates one of these, and nothing else.
func TestAForkTakesAtMost96Bytes(t *testing.T) {
	assert.LessOrEqual(t, int(unsafe.Sizeof(valueCall[int]{})), 96)
}

// Go's allocator is slower for anything larger.
func TestARunTakesAtMost512Bytes(t *testing.T) {
	assert.LessOrEqual(t, int(unsafe.Sizeof(valueCall[int]{})+unsafe.Sizeof(pool.Root{})), 512)
	assert.LessOrEqual(t, int(unsafe.Sizeof(errorCall{})), 80) // for Pool.Do, in place of valueCall
}
