/* A PMU as sysfs describes it: a type number, the bit fields of its events, and named events. */
#pragma once

#include "base/vector.h"
#include "machine/cpu_list.h"

/* config, config1, config2 and config3. */
#define CONFIG_WORDS 4
#define PMU_TYPE_UNKNOWN UINT32_MAX

/* A value's bits fill the mask's bits from the lowest up, so a field may be split. */
struct pmu_format {
	const char *name;
	unsigned word;
	uint64_t mask;
};

struct pmu_alias {
	const char *name;
	const char
		*terms; /* "event=0xcd,umask=0x1,ldlat=3"; a value of "?" is the user's to give. */
	double scale;   /* 1 when sysfs gives none. */
	const char *unit; /* "" when sysfs gives none. */
	bool per_package;
	bool snapshot; /* A level, not a running total. */
};

struct pmu_capability {
	const char *name;
	const char *value;
};

struct pmu {
	const char *name;
	uint32_t type; /* PMU_TYPE_UNKNOWN where the kernel picks it and no kernel has been read. */
	bool is_core;
	bool is_modelled; /* Made from a CPU family's descriptor; no sysfs shows it. */
	/* From `cpus` or `cpumask`; empty means every CPU. */
	struct cpu_list cpus;
	bool is_offline;       /* The file is there but empty: none of its CPUs is online. */
	bool system_wide_only; /* It has a `cpumask`: it counts hardware, not tasks. */

	/* Filled by pmu_load(). */
	bool loaded;
	const char *identifier; /* NULL if it has none. */
	VECTOR(struct pmu_format) formats;
	VECTOR(struct pmu_capability) capabilities;

	/* Filled by pmu_load_aliases(), and sorted by name_compare(). */
	bool aliases_loaded;
	VECTOR(struct pmu_alias) aliases;

	/* What was left out so far because its file is malformed: a message for each. */
	struct string_vector faults;

	const char *folder;  /* In sysfs; NULL if there is none to load from. */
	struct arena *arena; /* The machine's. */
};

/* Both read once and then cost nothing. */
MUST_CHECK struct pmukit_error *pmu_load(struct pmu *pmu);
MUST_CHECK struct pmukit_error *pmu_load_aliases(struct pmu *pmu);
/* For whoever adds aliases. */
void pmu_sort_aliases(struct pmu *pmu);

/* These ignore letter case, and return NULL for an unknown name. */
const struct pmu_format *pmu_find_format(const struct pmu *pmu, const char *name);
const struct pmu_alias *pmu_find_alias(const struct pmu *pmu, const char *name);
const char *pmu_capability(const struct pmu *pmu, const char *name);

/*
 * Whether `pattern` means this PMU: its name, a glob, or the name without its "uncore_" prefix or
 * its instance number, so "imc" and "uncore_imc" both mean uncore_imc_0. Commas separate
 * parts that each take a number: "hisi_sccl,ddrc" means hisi_sccl1_ddrc2.
 */
bool pmu_name_matches(const char *name, const char *pattern);

/* Reads "config1:0-7,32-35". The format keeps the pointer to `name`. */
MUST_CHECK struct pmukit_error *pmu_format_parse(const char *name, const char *layout,
                                                 struct pmu_format *format);
/* The reverse of pmu_format_parse(). */
void pmu_format_describe(const struct pmu_format *format, struct text *text);
/* Replaces the field's bits. Returns false, and changes nothing, if the value is too wide. */
MUST_CHECK bool pmu_format_put(const struct pmu_format *format, uint64_t value,
                               uint64_t words[CONFIG_WORDS]);
uint64_t pmu_format_get(const struct pmu_format *format, const uint64_t words[CONFIG_WORDS]);
