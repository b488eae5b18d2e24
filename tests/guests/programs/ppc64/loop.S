/* Runs 40,000,006 instructions, the system call included. */
	.abiversion 1
	/* In this ABI the entry point is a function descriptor. */
	.section .opd, "aw"
	.globl	_start
	.type	_start, @function
	.align	3
_start:
	.quad	.Lcode, .TOC.@tocbase, 0

	.text
.Lcode:
	lis	4, 20000000@h
	ori	4, 4, 20000000@l
	mtctr	4
1:	addi	5, 5, 1
	bdnz	1b
	li	3, 0
	li	0, 1 /* exit */
	sc
