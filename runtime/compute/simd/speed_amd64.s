#include "textflag.h"

// func cpuSignature() uint32
TEXT ·cpuSignature(SB), NOSPLIT, $0-4
	MOVL $1, AX
	CPUID
	MOVL AX, ret+0(FP)
	RET
