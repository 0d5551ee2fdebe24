package control

// CeilDiv returns n/d, rounded up.
func CeilDiv(n, d int) int { return n/d + Bit(n%d != 0) }

// Bit returns 1 for true and 0 for false. It compiles without a branch.
//
// It is generic so that it is inlined. The user's package compiles the algorithms, and
// from a package that it does not import it gets the bodies only of generic functions.
func Bit[B ~bool](b B) int {
	if b {
		return 1
	}
	return 0
}
