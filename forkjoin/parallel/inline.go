package parallel

import "github.com/magpie/magpie/forkjoin/parallel/internal/control"

// A generic function is compiled in the package that calls it. There the compiler
// can inline a function of a package that is not imported, such as control, only if
// one that is imported has inlined it too. So this calls the small functions that
// the generic code calls for every element.
var _ = func(sc control.Scope, c *control.Cursor) int {
	i, ok := c.One()
	return control.CeilDiv(i, control.Bit(ok && sc.Task.Err() == nil))
}
