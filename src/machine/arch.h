#pragma once

enum arch {
	ARCH_UNKNOWN,
	ARCH_X86,
	ARCH_POWERPC,
	ARCH_S390,
	ARCH_ARM64,
	ARCH_ARM,
	ARCH_RISCV,
	ARCH_NDS32,
};

/* As the kernel's tree spells it: "x86", "powerpc", "s390", "arm64" and so on. */
const char *arch_name(enum arch arch);
/* Takes those names, and uname's: "x86_64", "ppc64le", "aarch64", "s390x". */
enum arch arch_from_name(const char *name);
