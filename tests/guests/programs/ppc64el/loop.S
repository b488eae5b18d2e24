/* Runs 40,000,006 instructions, the system call included. */
	.abiversion 2
	.globl	_start
_start:
	lis	4, 20000000@h
	ori	4, 4, 20000000@l
	mtctr	4
1:	addi	5, 5, 1
	bdnz	1b
	li	3, 0
	li	0, 1 /* exit */
	sc
