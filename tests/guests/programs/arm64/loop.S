/* Runs 4,000,005 instructions, the system call included. */
	.globl	_start
_start:
	movz	x1, #(2000000 & 0xffff)
	movk	x1, #(2000000 >> 16), lsl #16
1:	subs	x1, x1, #1
	b.ne	1b
	mov	x0, #0
	mov	x8, #93 /* exit */
	svc	#0
