#include "textflag.h"

// func Self() ID
TEXT ·Self(SB), NOSPLIT, $0-4
	MOVW g, ret+0(FP)
	RET
