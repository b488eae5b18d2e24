/* The inside of a platform, for the files of src/model only. */
#pragma once

#include "base/intern.h"
#include "model/family.h"

/* Kept beside each source, at the same index. */
struct source_state {
	const struct family_unit *unit;
	/* A modelled PMU stands for all instances, and takes the events with exactly this `pmu`. */
	const char *catalog_pmu;
	/* The descriptor's entry, or NULL, for each of the PMU's aliases. NULL until first use. */
	const struct family_alias **notes;

	bool has_names;
	struct string_vector names; /* Of all its events, in order. */
};

/* A model's events, read once for all the PMUs that list them. */
struct model_events {
	const struct catalog_model *model;
	struct catalog_event_vector events;
};

/* One PMU's alias, in a chain of those with the same name. */
struct alias_link {
	const struct event_source *source;
	const struct pmu_alias *alias;
	const struct alias_link *next;
};

struct platform {
	struct machine *machine;
	struct catalog *catalog; /* NULL until first use, and if none is installed. */
	const struct catalog_model *chosen_model; /* By --cpu NAME. */

	const struct cpu_identity *identity;
	bool has_sources;
	struct source_vector sources;
	VECTOR(struct source_state) states;

	bool has_index;
	struct intern_table alias_names;                /* In lower case. */
	VECTOR(const struct alias_link *) alias_chains; /* By the name's id. */
	struct catalog_model_vector models;             /* Those of all sources, each once. */
	const struct catalog_model *system_model;
	VECTOR(struct model_events) listed_models;
	const char *name; /* NULL until first use. */
};

/* NULL for an unknown CPU. */
MUST_CHECK struct pmukit_error *platform_model_of(struct platform *platform,
                                                  const struct core_type *core_type,
                                                  const struct catalog_model **model);
/* Loads what naming the source's events needs, once. */
MUST_CHECK struct pmukit_error *platform_prepare_source(struct platform *platform,
                                                        const struct event_source *source);
bool platform_event_belongs_on(const struct platform *platform, const struct catalog_model *model,
                               const struct catalog_event *event,
                               const struct event_source *source);

static inline struct source_state *source_state(const struct platform *platform,
                                                const struct event_source *source)
{
	return &platform->states.items[source - platform->sources.items];
}
