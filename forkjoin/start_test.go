package forkjoin_test

import (
	"runtime/pprof"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// Taken after the library's packages are initialised, and before any test.
var goroutinesAtStart = func() string {
	var dump strings.Builder
	pprof.Lookup("goroutine").WriteTo(&dump, 2)
	return dump.String()
}()

func TestImportingStartsNothing(t *testing.T) {
	assert.Contains(t, goroutinesAtStart, "goroutine 1 ")
	assert.NotContains(t, goroutinesAtStart, "created by github.com/magpie/magpie")
}
