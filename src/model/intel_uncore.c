/* The uncore of Intel's client CPUs from Sandy Bridge to Skylake, and of Haswell and Broadwell
 * servers. */
#include "model/intel.h"

#define EVENT \
	{ \
		"event", 0, BITS(0, 7) \
	}
#define UNIT_MASK \
	{ \
		"umask", 0, BITS(8, 15) \
	}
#define EDGE \
	{ \
		"edge", 0, BIT(18) \
	}
#define THREAD_FILTER \
	{ \
		"tid_en", 0, BIT(19) \
	}
#define INVERT \
	{ \
		"inv", 0, BIT(23) \
	}
#define THRESHOLD(last_bit) \
	{ \
		"thresh", 0, BITS(24, last_bit) \
	}

static const struct pmu_format client[] = {
	EVENT, UNIT_MASK, EDGE, INVERT, { "cmask", 0, BITS(24, 28) }, { 0 },
};

const struct family_unit intel_client_units[] = {
	{ .name = "uncore_cbox", .formats = client },
	{ .name = "uncore_arb", .formats = client },
	{ 0 },
};

static const struct pmu_format plain[] = { EVENT, UNIT_MASK, EDGE, INVERT, THRESHOLD(31), { 0 } };

static const struct pmu_format cache_box[] = {
	EVENT,
	UNIT_MASK,
	EDGE,
	THREAD_FILTER,
	THRESHOLD(31),
	{ "filter_tid", 1, BITS(0, 5) },
	{ "filter_link", 1, BITS(6, 8) },
	{ "filter_state", 1, BITS(17, 23) },
	{ "filter_nid", 1, BITS(32, 47) },
	{ "filter_opc", 1, BITS(52, 60) },
	{ "filter_c6", 1, BIT(61) },
	{ "filter_nc", 1, BIT(62) },
	{ "filter_isoc", 1, BIT(63) },
	{ 0 },
};

static const struct pmu_format ring_bridge[] = {
	EVENT, UNIT_MASK, EDGE, THREAD_FILTER, INVERT, THRESHOLD(31), { 0 },
};

static const struct pmu_format power_control[] = {
	EVENT,
	{ "occ_sel", 0, BITS(14, 15) },
	EDGE,
	INVERT,
	THRESHOLD(28),
	{ "occ_invert", 0, BIT(30) },
	{ "occ_edge", 0, BITS(14, 51) }, /* As the driver publishes it. */
	{ "filter_band0", 1, BITS(0, 7) },
	{ "filter_band1", 1, BITS(8, 15) },
	{ "filter_band2", 1, BITS(16, 23) },
	{ "filter_band3", 1, BITS(24, 31) },
	{ 0 },
};

#define PACKET_FIELDS(prefix, word) \
	{ prefix "0", word, BITS(0, 31) }, { prefix "1", word, BITS(32, 63) }, \
		{ prefix "_vnw", word, BITS(3, 4) }, { prefix "_opc", word, BITS(5, 8) }, \
		{ prefix "_mc", word, BITS(9, 12) }, { prefix "_dnid", word, BITS(13, 17) }, \
		{ prefix "_rnid4", word, BIT(31) }, { prefix "_rnid30", word, BITS(32, 35) }, \
	{ \
		prefix "_rds", word, BITS(48, 51) \
	}

static const struct pmu_format socket_link[] = {
	{ "event", 0, BITS(0, 7) | BIT(21) },
	UNIT_MASK,
	EDGE,
	INVERT,
	THRESHOLD(31),
	PACKET_FIELDS("match", 1),
	PACKET_FIELDS("mask", 2),
	{ 0 },
};

#define LINES_IN_MIB .scale = 64.0 / (1024 * 1024), .unit = "MiB"

static const struct family_alias memory_aliases[] = {
	ALIAS("clockticks", "event=0x00,umask=0x00", "Cycles of the memory controller"),
	{ "cas_count_read", "event=0x04,umask=0x03", "Data read from memory", LINES_IN_MIB },
	{ "cas_count_write", "event=0x04,umask=0x0c", "Data written to memory", LINES_IN_MIB },
	{ 0 },
};

#define SERVER_UNITS \
	{ .name = "uncore_cbox", .formats = cache_box, .rules = &intel_cache_box_rules }, \
		{ .name = "uncore_sbox", .formats = ring_bridge }, \
		{ .name = "uncore_pcu", .formats = power_control }, \
		{ .name = "uncore_qpi", .formats = socket_link }, \
		{ .name = "uncore_imc", .formats = plain, .aliases = memory_aliases }, \
		{ .name = "uncore_ha", .formats = plain }, \
		{ .name = "uncore_irp", .formats = plain }, \
		{ .name = "uncore_r2pcie", .formats = plain }, \
	{ \
		.name = "uncore_r3qpi", .formats = plain \
	}

const struct family_unit intel_haswell_server_units[] = {
	SERVER_UNITS,
	{ .name = "uncore_ubox",
	  .formats = FORMATS(EVENT, UNIT_MASK, EDGE, INVERT, THRESHOLD(28),
	                     { "filter_tid", 1, BIT(0) }, { "filter_cid", 1, BIT(5) }) },
	{ 0 },
};

const struct family_unit intel_broadwell_server_units[] = {
	SERVER_UNITS,
	{ .name = "uncore_ubox",
	  .formats = FORMATS(EVENT, UNIT_MASK, EDGE, INVERT, THRESHOLD(28)) },
	{ 0 },
};
