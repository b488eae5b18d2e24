/*
 * CPUs as data. A family describes one kind of core PMU as Linux 6.12 drives it, and a `known_cpu`
 * ties CPU ids to their families. Every list ends with a zeroed entry, and may be NULL.
 */
#pragma once

#include "model/platform.h"
#include "model/sier.h"

#define LIST_OF(type, ...) ((const type[]){ __VA_ARGS__, { 0 } })
#define FORMATS(...) LIST_OF(struct pmu_format, __VA_ARGS__)
#define ALIASES(...) LIST_OF(struct family_alias, __VA_ARGS__)
#define REFUSALS(...) LIST_OF(struct refusal, __VA_ARGS__)
#define PARTS(...) ((const struct family_part *const[]){ __VA_ARGS__, NULL })
#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define ALIAS(name_, terms_, description_) \
	{ \
		.name = (name_), .terms = (terms_), .description = (description_) \
	}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
/* Inside a `for`, these walk a list up to the entry that is zero, or whose `key` is. */
#define EACH(item, list) \
	__typeof__((list)[0]) *item = (list); \
	item &&*item; \
	item++
#define EACH_WITH(item, list, key) \
	__typeof__((list)[0]) *item = (list); \
	item && item->key; \
	item++
// NOLINTEND(bugprone-macro-parentheses)

struct family_alias {
	const char *name;
	const char *terms;
	const char *description;
	double scale; /* 0 means 1. */
	const char *unit;
	/* Marks a stand-in of pmukit's own, which is added where sysfs lacks the name. */
	const char *approximation;
};

struct code_pattern {
	uint64_t mask, value;
};

/* The driver refuses an event that meets every condition. A zeroed condition is always met. */
struct refusal {
	const char *reason;
	struct code_pattern when;
	uint64_t any_of[2]; /* At least one bit of each is set. */
	struct code_pattern unless[2];
	unsigned precise_from;
	uint64_t period_below;   /* It samples, with a fixed period below this... */
	bool frequency_included; /* ...or with such a frequency, which shares the field. */
};

/* A feature that families share. */
struct family_part {
	const char *cpu_flag; /* Left out if /proc/cpuinfo lists flags, but not this one. */
	enum {
		SMT_EITHER,
		SMT_ON,
		SMT_OFF
	} smt;
	const struct pmu_format *formats;
	const struct family_alias *aliases;
	const struct refusal *refusals;
};

/* In the two tables below, 0 means that the CPU has no such event. */
#define CODE_UNKNOWN UINT64_MAX

struct generic_table {
	uint64_t codes[PERF_COUNT_HW_MAX];
};

struct cache_table {
	uint64_t codes[PERF_COUNT_HW_CACHE_MAX][PERF_COUNT_HW_CACHE_OP_MAX]
		      [PERF_COUNT_HW_CACHE_RESULT_MAX];
};

// NOLINTBEGIN(bugprone-macro-parentheses): these are designators.
#define GENERIC(name) .codes[PERF_COUNT_HW_##name]
/* Takes { accesses, misses }. */
#define CACHE(cache, operation) \
	.codes[PERF_COUNT_HW_CACHE_##cache][PERF_COUNT_HW_CACHE_OP_##operation]
// NOLINTEND(bugprone-macro-parentheses)

/* A register that takes config1 for the events with this event select and unit mask. */
struct extra_register {
	const char *name;
	const char *field; /* The format field that sets it. */
	uint64_t valid_bits;
	uint16_t code;
	enum {
		EXTRA_OFFCORE,
		EXTRA_LOAD_LATENCY,
		EXTRA_FRONTEND,
		EXTRA_FIRST_SNOOP,
		EXTRA_SECOND_SNOOP
	} kind;
};

/* What a driver is asked to map. For a generic or cache event, `config` has no PMU type in it. */
struct event_request {
	const struct cpu_identity *identity;
	const struct event_source *source;
	const struct perf_event_attr *attr;
	uint64_t config;
};

/* User, kernel, interrupt and enable. */
#define X86_CONTROL_BITS (BITS(16, 17) | BIT(20) | BIT(22))
/* Intel's pseudo-codes for the topdown metrics, and the event that must precede some mem-loads. */
#define INTEL_TOPDOWN_MASK 0x80ff
#define INTEL_TOPDOWN 0x8000
#define INTEL_LOAD_HELPER 0x8203

struct cpu_family {
	const char *name; /* For people. */
	const char *pmu_name;
	bool pmu_name_varies; /* Firmware names it, so `pmu_name` is only for a modelled PMU. */
	uint32_t pmu_type;
	const struct family_part *const *parts;

	/* Zero where it differs within the family. */
	unsigned general_counters, general_counters_smt_off, fixed_counters;
	unsigned cache_line_size;
	enum sier_layout sier;
	bool shares_most_precise_counter; /* Loads and stores cannot both have precise level 3. */
	bool hides_hitm;                  /* Its samples never say that a line was modified. */

	/* NULL where pmukit has no table. */
	const struct generic_table *generic_events;
	const struct cache_table *cache_events;
	const struct cache_table *cache_extras;
	bool publishes_generic_events, publishes_cache_events; /* As aliases in sysfs. */

	uint64_t control_bits; /* Of a raw code: the driver sets them itself, whatever config says.
	                        */
	const struct extra_register *extra_registers;
	/* The code that replaces the cycles event at each precise level; 0 keeps it. */
	uint64_t precise_cycles[4];
	const uint64_t *faulty_codes; /* Refused as raw events, for errata. */
	/* Replaces the table look-up, for a driver that consults the machine. */
	void (*map)(const struct event_request *request, struct hardware_event *hardware);

	const struct driver_rules
		*rules; /* Which events fit together; NULL if that is not known. */

	/* Names that drivers publish for this CPU, beyond the aliases of its parts. */
	const char *const *other_aliases;
};

/* A PMU beside the core's. */
struct family_unit {
	const char *name; /* With no instance number. */
	const struct pmu_format *formats;
	const struct family_alias *aliases;
	const struct driver_rules *rules; /* NULL leaves it to the architecture. */
	unsigned counters;                /* For rules that do not take them from the catalog. */
	bool always_present;              /* Otherwise it is modelled only if an event names it. */
	bool counts_tasks;
};

#define MAX_CORE_KINDS 2

struct known_cpu {
	const char *name;    /* The event tree's folder. NULL for a vendor's other CPUs. */
	const char *pattern; /* As in a mapfile. NULL matches every id. */
	const char *cpu_id;  /* A real one; needed if the pattern's first match is not. */
	const struct cpu_family *cores[MAX_CORE_KINDS];
	const struct family_unit *units;
	const struct family_unit *meters; /* More units, for time, energy and sleep states. */
	/* Stands in for this entry if the CPU's events name that one's first core PMU. */
	const struct known_cpu *hybrid;
};

struct cpu_vendor {
	enum arch arch;
	const struct known_cpu *cpus; /* The first match wins. */
};

extern const struct cpu_vendor cpu_vendors[];
extern const struct known_cpu amd_cpus[], arm_cpus[], ibm_z_cpus[], intel_cpus[], nds32_cpus[],
	power_cpus[], riscv_cpus[];

extern const struct driver_rules amd_core_rules, amd_unit_rules, arm_rules, intel_uncore_rules;

/* `model_name` only speeds the search. It and `cpu_id` may be NULL, and so may the result. */
const struct known_cpu *known_cpu_by_id(enum arch arch, const char *cpu_id, const char *model_name);
/* Falls back to the architecture's usual CPU, or NULL. */
const struct known_cpu *known_cpu_by_name(enum arch arch, const char *name);
/* These two take a NULL `cpu`, and return NULL for a PMU that it does not describe. */
const struct cpu_family *known_cpu_core(const struct known_cpu *cpu, const char *pmu_name);
const struct family_unit *known_cpu_unit(const struct known_cpu *cpu, const char *pmu_name);

bool family_part_is_present(const struct family_part *part, const struct cpu_identity *identity);
/* Ignores letter case, and the conditions of parts. NULL if there is none. */
const struct family_alias *family_find_alias(const struct cpu_family *family, const char *name);
/* The register that this code reads, or NULL. `family` may be NULL. */
const struct extra_register *family_extra_register(const struct cpu_family *family, uint64_t code);

/*
 * Intel's files give every offcore event the first register's code. On Knights Landing some values
 * fit only the second, and the driver judges a value by the code that comes with it.
 */
void family_choose_offcore_register(const struct cpu_family *family, struct catalog_event *event);

/* Looks a generic or cache event up in the family's tables, and passes any other through. */
void map_by_tables(const struct event_request *request, struct hardware_event *hardware);
PRINTF_LIKE(2, 3) void hardware_refuse(struct hardware_event *hardware, const char *format, ...);
/* Says that the family has no such generic or cache event. */
void hardware_absent(const struct event_request *request, struct hardware_event *hardware);
