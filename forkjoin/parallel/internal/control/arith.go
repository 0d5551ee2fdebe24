package control

// CeilDiv returns n/d, rounded up.
func CeilDiv(n, d int) int { return n/d + Bit(n%d != 0) }

// Bit returns 1 for true and 0 for false. It compiles without a branch.
func Bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
