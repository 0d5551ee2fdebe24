package sim

import (
	"fmt"
	"path"
	"reflect"
	"runtime"
	"strings"
)

// note adds a line to the trace, as the running goroutine loses the processor.
func (r *run) note() {
	if !r.traced || r.fixed && r.failure == "" {
		return
	}
	why := "blocks"
	if r.running.able() {
		why = "pauses"
	}
	own := reflect.TypeFor[run]().PkgPath() + "."
	var stack [10]uintptr
	var sites []string
	frames := runtime.CallersFrames(stack[:runtime.Callers(1, stack[:])])
	for more := true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		if !strings.HasPrefix(f.Function, own) && !strings.HasPrefix(f.Function, "iter.") {
			dir, file := path.Split(f.File)
			sites = append(sites, fmt.Sprintf("%s/%s:%d", path.Base(dir), file, f.Line))
		}
	}
	r.trace += fmt.Sprintf("goroutine %d %s at %s\n", r.running.id, why, strings.Join(sites, " < "))
}
