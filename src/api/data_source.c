#include "model/data_source.h"

#include "api/handles.h"

struct decoded {
	struct pmukit_data_source shown; /* First, so that freeing it frees the labels. */
	struct data_source labels;
};

struct pmukit_error *pmukit_data_source_decode(struct pmukit_machine *machine, uint64_t value,
                                               struct pmukit_data_source **source)
{
	const struct cpu_identity *identity;

	TRY(machine_identity(platform_machine(platform_of(machine)), &identity));

	struct decoded *decoded = malloc(sizeof(*decoded));

	TRY_ALLOC(decoded);

	const struct data_source *labels = &decoded->labels;

	data_source_decode(identity->arch, value, &decoded->labels);
	decoded->shown = (struct pmukit_data_source){
		.flags = labels->is_known * PMUKIT_DATA_KNOWN | labels->is_load * PMUKIT_DATA_LOAD |
		         labels->is_store * PMUKIT_DATA_STORE |
		         labels->is_locked * PMUKIT_DATA_LOCKED |
		         labels->is_hitm * PMUKIT_DATA_HITM |
		         labels->is_on_chip * PMUKIT_DATA_ON_CHIP |
		         labels->is_other_socket * PMUKIT_DATA_OTHER_SOCKET,
		.operation = labels->operation,
		.level = labels->level,
		.snoop = labels->snoop,
		.tlb = labels->tlb,
		.lock = labels->lock,
	};
	*source = &decoded->shown;
	return NULL;
}

void pmukit_data_source_free(struct pmukit_data_source *source)
{
	free(source);
}
