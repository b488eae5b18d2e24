#include "machine/arch.h"

#include "base/scan.h"
#include <fnmatch.h>

static const char *const names[] = {
	[ARCH_UNKNOWN] = "unknown", [ARCH_X86] = "x86",     [ARCH_POWERPC] = "powerpc",
	[ARCH_S390] = "s390",       [ARCH_ARM64] = "arm64", [ARCH_ARM] = "arm",
	[ARCH_RISCV] = "riscv",     [ARCH_NDS32] = "nds32",
};

static const struct {
	const char *glob;
	enum arch arch;
} uname_spellings[] = {
	{ "x86_64", ARCH_X86 },          { "i[3-6]86", ARCH_X86 },   { "ppc*", ARCH_POWERPC },
	{ "s390x", ARCH_S390 },          { "aarch64*", ARCH_ARM64 }, { "armv[4-8]*", ARCH_ARM },
	{ "riscv[36][24]", ARCH_RISCV },
};

const char *arch_name(enum arch arch)
{
	return names[(size_t)arch < ARRAY_SIZE(names) ? arch : ARCH_UNKNOWN];
}

enum arch arch_from_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (name_equal(name, names[i]))
			return (enum arch)i;
	array_for_each(spelling, uname_spellings)
		if (fnmatch(spelling->glob, name, FNM_CASEFOLD) == 0)
			return spelling->arch;
	return ARCH_UNKNOWN;
}
