#include "record/registers.h"

#include "base/scan.h"
#include "base/text.h"
#include <string.h>

#define NUMBERED_8(prefix) \
	prefix "0", prefix "1", prefix "2", prefix "3", prefix "4", prefix "5", prefix "6", \
		prefix "7"
#define NUMBERED_16(prefix) \
	NUMBERED_8(prefix), prefix "8", prefix "9", prefix "10", prefix "11", prefix "12", \
		prefix "13", prefix "14", prefix "15"
#define NUMBERED_30(prefix) \
	NUMBERED_16(prefix), prefix "16", prefix "17", prefix "18", prefix "19", prefix "20", \
		prefix "21", prefix "22", prefix "23", prefix "24", prefix "25", prefix "26", \
		prefix "27", prefix "28", prefix "29"

/* By bit, as in each architecture's asm/perf_regs.h. A 64-bit x86 kernel refuses ds to gs. */
// clang-format off
static const struct register_set {
	enum arch arch;
	const char *names[64];
} register_sets[] = {
	{ ARCH_X86, { "ax", "bx", "cx", "dx", "si", "di", "bp", "sp", "ip", "flags", "cs", "ss",
	              [16] = "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15" } },
	{ ARCH_POWERPC, { NUMBERED_30("r"), "r30", "r31", "nip", "msr", "orig_r3", "ctr", "link",
	                  "xer", "ccr", "softe", "trap", "dar", "dsisr" } },
	{ ARCH_S390, { NUMBERED_16("r"), NUMBERED_16("fp"), "mask", "pc" } },
	{ ARCH_ARM64, { NUMBERED_30("x"), "lr", "sp", "pc" } },
	{ ARCH_ARM, { NUMBERED_8("r"), "r8", "r9", "r10", "fp", "ip", "sp", "lr", "pc" } },
	{ ARCH_RISCV, { "pc", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", NUMBERED_8("a"),
	                "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4",
	                "t5", "t6" } },
};
// clang-format on

static struct pmukit_error *add_register(const struct register_set *set, const char *word,
                                         uint64_t *mask)
{
	AUTO_TEXT struct text known = { 0 };
	uint64_t found = 0;

	array_for_each(name, set->names) {
		if (!*name)
			continue;
		if (name_equal(word, *name) || name_equal(word, ALL_REGISTERS))
			found |= BIT(name - set->names);
		text_printf(&known, " %s", *name);
	}
	*mask |= found;
	return found ? NULL
	             : error_new(PMUKIT_INVALID, "unknown register '%s'; %s has:%s", word,
	                         arch_name(set->arch), text_string(&known));
}

struct pmukit_error *registers_parse(enum arch arch, const char *names, uint64_t *mask)
{
	AUTO_FREE char *copy = strdup(names);

	TRY_ALLOC(copy);
	array_for_each(set, register_sets) {
		if (set->arch != arch)
			continue;
		for (char *rest = copy; rest;)
			TRY(add_register(set, trim(strsep(&rest, ",")), mask));
		return NULL;
	}
	return error_new(PMUKIT_UNSUPPORTED, "pmukit does not know the registers of %s",
	                 arch_name(arch));
}
