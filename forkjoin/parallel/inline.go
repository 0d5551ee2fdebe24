package parallel

import "github.com/magpie/magpie/forkjoin/parallel/internal/control"

// A generic function is compiled in the package that calls it. There the compiler
// can inline a function of a package that is not imported, such as control, only if
// one that is imported has inlined it too. So this calls One, which Map calls for
// every element.
var _ = func(c *control.Cursor) (int, bool) { return c.One() }
