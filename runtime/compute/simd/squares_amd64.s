#include "go_asm.h"
#include "textflag.h"

// Go's assembler lacks AMX. The operands are the numbers of tile registers, and those of the general registers below.
#define rAX 0
#define rCX 1
#define rDX 2
#define rBX 3
#define rSI 6
#define rDI 7
#define VEX(fields, opcode) BYTE $0xc4; BYTE $0xe2; BYTE $(fields); BYTE $(opcode)
#define LDTILECFG(address) VEX(0x78, 0x49); BYTE $(address)
#define TILERELEASE VEX(0x78, 0x49); BYTE $0xc0
#define TILEZERO(t) VEX(0x7b, 0x49); BYTE $(0xc0|t<<3)
#define ROWS(t, offset, base, stride) BYTE $(0x44|t<<3); BYTE $(stride<<3|base); BYTE $(offset)
#define TILELOADD(offset, base, stride, t) VEX(0x7b, 0x4b); ROWS(t, offset, base, stride)
#define TILESTORED(t, offset, base, stride) VEX(0x7a, 0x4b); ROWS(t, offset, base, stride)
#define TDPBUSD(b, a, sums) VEX((15-b)<<3|1, 0x5e); BYTE $(0xc0|sums<<3|a)
#define TDPBF16PS(b, a, sums) VEX((15-b)<<3|2, 0x5c); BYTE $(0xc0|sums<<3|a)

// The configuration: palette 1, and eight registers of 16 rows of 64 bytes.
DATA squareShapes<>+0(SB)/1, $1
DATA squareShapes<>+16(SB)/8, $0x0040004000400040
DATA squareShapes<>+24(SB)/8, $0x0040004000400040
DATA squareShapes<>+48(SB)/8, $0x1010101010101010
GLOBL squareShapes<>(SB), RODATA|NOPTR, $64

#define args R8
#define downLeft R9
#define acrossLeft R10
#define deepLeft R11
#define ahead R12
#define column R13
#define row R14

#define FETCH4(offset) \
	PREFETCHT1 (offset)(ahead); \
	PREFETCHT1 (offset+64)(ahead); \
	PREFETCHT1 (offset+128)(ahead); \
	PREFETCHT1 (offset+192)(ahead)

// STEP adds one square along the depth to up to 2x2 squares of sums, which are the registers 0 to 3. The two squares of
// A are at SI and BX, and those of B side by side at DI. A product takes so long that the branches cost nothing.
#define STEP(multiply, narrow, low) \
	TILELOADD(0, rSI, rAX, 4); \
	TILELOADD(0, rDI, rCX, 6); \
	multiply(6, 4, 0); \
	CMPQ acrossLeft, $1; \
	JEQ  narrow; \
	TILELOADD(64, rDI, rCX, 7); \
	multiply(7, 4, 1); \
narrow: \
	CMPQ downLeft, $1; \
	JEQ  low; \
	TILELOADD(0, rBX, rAX, 5); \
	multiply(6, 5, 2); \
	CMPQ acrossLeft, $1; \
	JEQ  low; \
	multiply(7, 5, 3); \
low:

// func squaresByAMXOfAVX512(s *Squares, areFloats bool)
// The registers are set up and released in each call, since the goroutine may be on another thread for the next.
TEXT ·squaresByAMXOfAVX512(SB), NOSPLIT, $0-9
	LEAQ squareShapes<>(SB), AX
	LDTILECFG(rAX)
	MOVQ s+0(FP), args
	MOVQ Squares_AStride(args), AX
	MOVQ Squares_BStride(args), CX
	MOVQ Squares_Ahead(args), ahead
	MOVQ Squares_Down(args), downLeft
	XORL row, row

rows:
	MOVQ Squares_Across(args), acrossLeft
	XORL column, column

columns:
	TILEZERO(0)
	TILEZERO(1)
	TILEZERO(2)
	TILEZERO(3)
	MOVQ   row, SI
	IMULQ  AX, SI
	ADDQ   Squares_A(args), SI
	IMUL3Q $const_SquareSide, AX, BX
	ADDQ   SI, BX
	MOVQ   Squares_B(args), DI
	ADDQ   column, DI
	IMUL3Q $const_SquareSide, CX, DX
	MOVQ   Squares_Deep(args), deepLeft

step:
	CMPB areFloats+8(FP), $0
	JNE  floats
	STEP(TDPBUSD, narrowBytes, lowBytes)
	JMP  fetch

floats:
	STEP(TDPBF16PS, narrowFloats, lowFloats)

fetch:
	CMPQ ahead, Squares_AheadEnd(args)
	JCC  next
	FETCH4(0)
	FETCH4(256)
	FETCH4(512)
	ADDQ $768, ahead

next:
	ADDQ $64, SI
	ADDQ $64, BX
	ADDQ DX, DI
	DECQ deepLeft
	JNZ  step

	MOVQ   $const_SumsStride, DX
	IMUL3Q $const_SumsStride, row, SI
	ADDQ   Squares_Sums(args), SI
	ADDQ   column, SI
	LEAQ   (const_SquareSide*const_SumsStride)(SI), BX
	TILESTORED(0, 0, rSI, rDX)
	TILESTORED(1, 64, rSI, rDX)
	CMPQ   downLeft, $1
	JEQ    stored
	TILESTORED(2, 0, rBX, rDX)
	TILESTORED(3, 64, rBX, rDX)

stored:
	ADDQ $128, column
	SUBQ $2, acrossLeft
	JGT  columns
	ADDQ $(2*const_SquareSide), row
	SUBQ $2, downLeft
	JGT  rows
	MOVQ ahead, Squares_Ahead(args)
	TILERELEASE
	RET
