#include "model/sier.h"

#include "model/data_source_bits.h"
#include "model/family.h"

#define SIER_PLACE BITS(1, 3)
#define SIER_TYPE BITS(15, 17)
#define SIER_DETAIL BITS(53, 55)
#define MMCRA_ELIGIBILITY BITS(4, 6)
#define MMCRA_MANTISSA BITS(19, 25)
#define MMCRA_POWER10_MANTISSA BITS(19, 26)
#define MMCRA_EXPONENT BITS(27, 29)

enum {
	TYPE_NONE,
	TYPE_LOAD,
	TYPE_STORE,
	TYPE_RESERVATION = 7,
};

enum {
	ELIGIBLE_LARX = 5,
	ELIGIBLE_STCX = 7,
};

#define OLD(bits) IN_FIELD(SOURCE_LEVEL_BITS, bits)
#define HIT_IN(bit) OLD(PERF_MEM_LVL_HIT | PERF_MEM_LVL_##bit)
#define NUMBER(level) IN_FIELD(SOURCE_LEVEL_NUMBER, LEVEL_##level)
#define AWAY(hops) (SOURCE_REMOTE | IN_FIELD(SOURCE_HOPS, HOPS_##hops))
#define CLEAN IN_FIELD(SOURCE_SNOOP, PERF_MEM_SNOOP_HIT)
#define MODIFIED IN_FIELD(SOURCE_SNOOP, PERF_MEM_SNOOP_HITM)

#define OWN(level) (HIT_IN(level) | NUMBER(level) | CLEAN)
#define ON_CHIP(level) (HIT_IN(level) | NUMBER(level) | AWAY(SAME_NODE))
#define PERSISTENT (OLD(PERF_MEM_LVL_HIT) | NUMBER(PERSISTENT_MEMORY) | CLEAN)
#define NEAR_CACHE (HIT_IN(REM_CCE1) | NUMBER(ANY_CACHE) | AWAY(SAME_BOARD))
#define FAR_CACHE (HIT_IN(REM_CCE2) | NUMBER(ANY_CACHE) | AWAY(OTHER_BOARD))
#define LOCAL_RAM (HIT_IN(LOC_RAM) | CLEAN)
#define NEAR_RAM (HIT_IN(REM_RAM1) | CLEAN)
#define FAR_RAM (HIT_IN(REM_RAM2) | CLEAN)
#define CLEAN_THEN_MODIFIED(source) (source) | CLEAN, (source) | MODIFIED

/* By place. 0 means that the detail decides. */
static const uint64_t plain_sources[8] = {
	SOURCE_NOTHING_KNOWN,
	OWN(L1),
	OWN(L2),
	OWN(L3),
	[7] = OLD(PERF_MEM_LVL_MISS | PERF_MEM_LVL_L1),
};

/* By layout, place and detail. 0 means that nothing is known. */
// clang-format off
static const uint64_t detailed_sources[][8][8] = {
	[SIER_POWER8] = {
		[4] = { LOCAL_RAM, LOCAL_RAM, NEAR_RAM, FAR_RAM, FAR_RAM, FAR_RAM, FAR_RAM, FAR_RAM },
		[5] = { CLEAN_THEN_MODIFIED(ON_CHIP(L2)), CLEAN_THEN_MODIFIED(ON_CHIP(L3)),
		        CLEAN_THEN_MODIFIED(ON_CHIP(L3)) },
		[6] = { CLEAN_THEN_MODIFIED(HIT_IN(REM_CCE2)), CLEAN_THEN_MODIFIED(HIT_IN(REM_CCE2)),
		        HIT_IN(REM_CCE2), HIT_IN(REM_CCE2), HIT_IN(REM_CCE2), HIT_IN(REM_CCE2) },
	},
	[SIER_POWER10] = {
		[4] = { CLEAN, LOCAL_RAM | NUMBER(RAM), PERSISTENT, PERSISTENT,
		        NEAR_RAM | NUMBER(RAM) | AWAY(SAME_BOARD), PERSISTENT | SOURCE_REMOTE,
		        FAR_RAM | NUMBER(RAM) | AWAY(OTHER_BOARD), PERSISTENT | SOURCE_REMOTE },
		[5] = { CLEAN_THEN_MODIFIED(ON_CHIP(L2)), CLEAN_THEN_MODIFIED(ON_CHIP(L3)),
		        CLEAN_THEN_MODIFIED(ON_CHIP(L2)), CLEAN_THEN_MODIFIED(ON_CHIP(L3)) },
		[6] = { CLEAN_THEN_MODIFIED(NEAR_CACHE), CLEAN_THEN_MODIFIED(FAR_CACHE) },
	},
};
// clang-format on

struct pmukit_error *sier_layout_of(struct platform *platform, enum sier_layout *layout)
{
	const struct source_vector *sources;

	TRY(platform_sources(platform, &sources));
	*layout =
		sources->count && sources->items->family ? sources->items->family->sier : SIER_NONE;
	return NULL;
}

static uint64_t operation(unsigned type, uint64_t mmcra)
{
	uint64_t eligible = type == TYPE_RESERVATION ? FIELD_OF(mmcra, MMCRA_ELIGIBILITY) : 0;

	if (type == TYPE_LOAD || eligible == ELIGIBLE_LARX)
		return PERF_MEM_OP_LOAD;
	return type == TYPE_STORE || eligible == ELIGIBLE_STCX ? PERF_MEM_OP_STORE : PERF_MEM_OP_NA;
}

void sier_decode(enum sier_layout layout, uint64_t sier, uint64_t mmcra, struct sier_sample *sample)
{
	unsigned type = FIELD_OF(sier, SIER_TYPE);
	bool is_reservation = type == TYPE_RESERVATION && layout == SIER_POWER10;
	uint64_t mantissa = layout == SIER_POWER10 ? FIELD_OF(mmcra, MMCRA_POWER10_MANTISSA)
	                                           : FIELD_OF(mmcra, MMCRA_MANTISSA);

	*sample =
		(struct sier_sample){ type, FIELD_OF(sier, SIER_PLACE), FIELD_OF(sier, SIER_DETAIL),
		                      .needs_mmcra = is_reservation };
	if (type == TYPE_NONE || (type == TYPE_RESERVATION && !is_reservation)) {
		sample->meaning = "reserved";
		return;
	}
	sample->weight = mantissa << 2 * FIELD_OF(mmcra, MMCRA_EXPONENT);
	if (type != TYPE_LOAD && type != TYPE_STORE && !is_reservation) {
		sample->meaning = "not a load or store";
		return;
	}
	sample->meaning = is_reservation ? "larx or stcx" : type == TYPE_LOAD ? "load" : "store";
	sample->data_source = plain_sources[sample->place]
	                              ?: detailed_sources[layout][sample->place][sample->detail]
	                              ?: SOURCE_NOTHING_KNOWN;
	sample->data_source |= operation(type, mmcra);
}
