#include "model/data_source.h"

#include "model/data_source_bits.h"
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#define UNKNOWN "N/A"
#define OLD_REMOTE_BITS \
	(PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2 | PERF_MEM_LVL_REM_CCE1 | \
	 PERF_MEM_LVL_REM_CCE2)

struct level {
	const char *name;
	enum hops hops; /* For an old bit that implies some. */
};

static const struct level numbered_levels[] = {
	[LEVEL_L1] = { "L1", 0 },
	[LEVEL_L2] = { "L2", 0 },
	[LEVEL_L3] = { "L3", 0 },
	[LEVEL_L4] = { "L4", 0 },
	[LEVEL_L2_MISS_BUFFER] = { "L2 MHB", 0 },
	[LEVEL_MEMORY_SIDE_CACHE] = { "Memory-side Cache", 0 },
	[7] = { "Unknown level 7", 0 },
	[LEVEL_UNCACHED] = { "Uncached", 0 },
	[LEVEL_CXL] = { "CXL", 0 },
	[LEVEL_IO] = { "I/O", 0 },
	[LEVEL_ANY_CACHE] = { "Any cache", 0 },
	[LEVEL_FILL_BUFFER] = { "LFB/MAB", 0 },
	[LEVEL_RAM] = { "RAM", 0 },
	[LEVEL_PERSISTENT_MEMORY] = { "PMEM", 0 },
};

/* One for each old bit, from PERF_MEM_LVL_L1 up. */
static const struct level old_levels[] = {
	{ "L1", 0 },
	{ "LFB/MAB", 0 },
	{ "L2", 0 },
	{ "L3", 0 },
	{ "Local RAM", 0 },
	{ "Remote RAM (1 hop)", HOPS_SAME_BOARD },
	{ "Remote RAM (2 hops)", HOPS_OTHER_BOARD },
	{ "Remote Cache (1 hop)", HOPS_SAME_BOARD },
	{ "Remote Cache (2 hops)", HOPS_OTHER_BOARD },
	{ "I/O", 0 },
	{ "Uncached", 0 },
};

static const struct level on_chip_l2 = { "OnChip L2", 0 };
static const struct level on_chip_l3 = { "OnChip L3", 0 };

/* The field has room for three values that have no meaning yet. */
static const char *const hop_names[8] = {
	"",      "core, same node", "node, same socket", "socket, same board",
	"board", "unknown hops 5",  "unknown hops 6",    "unknown hops 7",
};

/* Appends a word to a label, after `separator` unless it is the first. */
#define APPEND(label, separator, word) append(label, sizeof(label), separator, word)

static void append(char *label, size_t size, const char *separator, const char *word)
{
	size_t length = strlen(label);

	if (*word)
		(void)snprintf(label + length, size - length, "%s%s", length ? separator : "",
		               word);
}

static const char *outcome(bool hit, bool miss)
{
	return hit ? "hit" : miss ? "miss" : "";
}

static const struct level *on_chip_level(uint64_t value)
{
	uint64_t number = FIELD_OF(value, SOURCE_LEVEL_NUMBER);
	bool is_neighbour = value & SOURCE_REMOTE && FIELD_OF(value, SOURCE_HOPS) == HOPS_SAME_NODE;

	if (number == LEVEL_POWER_ON_CHIP_L2 || (is_neighbour && number == LEVEL_L2))
		return &on_chip_l2;
	if (number == LEVEL_POWER_ON_CHIP_L3 || (is_neighbour && number == LEVEL_L3))
		return &on_chip_l3;
	return NULL;
}

/* These two return the farthest level that they name, or NULL. */
static const struct level *name_old_levels(uint64_t bits, struct data_source *source)
{
	const struct level *farthest = NULL;

	array_for_each(level, old_levels) {
		if (bits & (uint64_t)PERF_MEM_LVL_L1 << (level - old_levels)) {
			APPEND(source->level, " or ", level->name);
			farthest = level;
		}
	}
	return farthest;
}

/* IBS cannot tell where another node is, and its driver says "same socket" for all of them. */
static bool is_any_remote_node(enum arch arch, uint64_t value)
{
	return arch == ARCH_X86 && FIELD_OF(value, SOURCE_HOPS) == HOPS_SAME_SOCKET;
}

static const struct level *name_level(enum arch arch, uint64_t value, struct data_source *source)
{
	uint64_t number = FIELD_OF(value, SOURCE_LEVEL_NUMBER);

	if (!number || number == LEVEL_NOT_AVAILABLE)
		return name_old_levels(FIELD_OF(value, SOURCE_LEVEL_BITS), source);
	APPEND(source->level, " ", value & SOURCE_REMOTE ? "Remote" : "");
	APPEND(source->level, " ",
	       is_any_remote_node(arch, value) ? "node" : hop_names[FIELD_OF(value, SOURCE_HOPS)]);
	APPEND(source->level, " ", numbered_levels[number].name);
	return &numbered_levels[number];
}

/* A remote source that gives no count of hops is on another socket. */
static uint64_t hops_to(const struct level *level, uint64_t value)
{
	bool is_remote =
		value & SOURCE_REMOTE || FIELD_OF(value, SOURCE_LEVEL_BITS) & OLD_REMOTE_BITS;

	return FIELD_OF(value, SOURCE_HOPS) ?: level->hops ?: is_remote ? HOPS_SAME_BOARD : 0;
}

static void decode_level(enum arch arch, uint64_t value, struct data_source *source)
{
	uint64_t bits = FIELD_OF(value, SOURCE_LEVEL_BITS);
	bool hit = bits & PERF_MEM_LVL_HIT, miss = !hit && bits & PERF_MEM_LVL_MISS;
	const struct level *level = arch == ARCH_POWERPC ? on_chip_level(value) : NULL;

	source->is_on_chip = level;
	if (level)
		APPEND(source->level, "", level->name);
	else
		level = name_level(arch, value, source);
	if (!level) {
		APPEND(source->level, "", UNKNOWN);
		return;
	}
	APPEND(source->level, " ", outcome(hit, miss));

	unsigned hops = source->is_on_chip ? 0 : hops_to(level, value);

	source->is_other_socket = hops == HOPS_SAME_BOARD || hops == HOPS_OTHER_BOARD ||
	                          is_any_remote_node(arch, value);
}

static void decode_operation(uint64_t value, struct data_source *source)
{
	static const char *const names[] = { UNKNOWN, "LOAD", "STORE", "PFETCH", "EXEC" };
	uint64_t bits = FIELD_OF(value, SOURCE_OPERATION);

	APPEND(source->operation, "", names[bits ? __builtin_ctzll(bits) : 0]);
	source->is_load = bits & PERF_MEM_OP_LOAD;
	source->is_store = bits & PERF_MEM_OP_STORE;
}

static void decode_snoop(uint64_t value, struct data_source *source)
{
	static const char *const names[] = {
		UNKNOWN, "None", "Hit", "Miss", "HitM", "Fwd", "Peer"
	};
	uint64_t bits = FIELD_OF(value, SOURCE_SNOOP) | FIELD_OF(value, SOURCE_SNOOP_EXTENSION)
	                                                        << 5;

	array_for_each(name, names)
		if ((bits ?: PERF_MEM_SNOOP_NA) & BIT(name - names))
			APPEND(source->snoop, " or ", *name);
	source->is_hitm = bits & PERF_MEM_SNOOP_HITM;
}

static void decode_tlb(uint64_t value, struct data_source *source)
{
	static const char *const names[] = { UNKNOWN, "", "", "L1", "L2", "Walker", "Fault" };
	uint64_t bits = FIELD_OF(value, SOURCE_TLB);

	array_for_each(name, names)
		if (bits & BIT(name - names))
			APPEND(source->tlb, " or ", *name);
	APPEND(source->tlb, "", *source->tlb ? "" : UNKNOWN);
	APPEND(source->tlb, " ", bits & PERF_MEM_TLB_HIT ? "hit" : "");
	APPEND(source->tlb, " ", bits & PERF_MEM_TLB_MISS ? "miss" : "");
}

static void decode_lock(uint64_t value, struct data_source *source)
{
	uint64_t bits = FIELD_OF(value, SOURCE_LOCK);

	source->is_locked = bits & PERF_MEM_LOCK_LOCKED;
	APPEND(source->lock, "",
	       !value || bits & PERF_MEM_LOCK_NA ? UNKNOWN
	       : source->is_locked               ? "Yes"
	                                         : "No");
}

static void decode_block(uint64_t value, struct data_source *source)
{
	static const char *const names[] = { UNKNOWN, "Data", "Addr", "Data Addr" };
	uint64_t bits = FIELD_OF(value, SOURCE_BLOCK);

	APPEND(source->block, "", names[bits & 1 ? 0 : bits >> 1]);
}

void data_source_decode(enum arch arch, uint64_t value, struct data_source *source)
{
	*source = (struct data_source){ 0 };
	decode_operation(value, source);
	decode_level(arch, value, source);
	decode_snoop(value, source);
	decode_tlb(value, source);
	decode_lock(value, source);
	decode_block(value, source);

	const char *labels[] = { source->operation, source->level, source->snoop, source->tlb,
		                 source->block };

	source->is_known = source->is_load || source->is_store || source->is_locked;
	array_for_each(label, labels)
		source->is_known |= strcmp(*label, UNKNOWN) != 0;
}

void data_source_perf_text(uint64_t value, struct text *text)
{
	struct data_source source;

	data_source_decode(ARCH_UNKNOWN, value, &source);

	/* perf leaves the space that would come before "hit" or "miss". */
	bool ends_in_space =
		strcmp(source.level, UNKNOWN) != 0 &&
		!(FIELD_OF(value, SOURCE_LEVEL_BITS) & (PERF_MEM_LVL_HIT | PERF_MEM_LVL_MISS));

	text_printf(text, "|OP %s|LVL %s%s|SNP %s|TLB %s|LCK %s|BLK  %s",
	            value & SOURCE_OPERATION ? source.operation : "No", source.level,
	            ends_in_space ? " " : "", source.snoop, source.tlb, value ? source.lock : "No",
	            source.block);
}
