#include "api/handles.h"

struct pmukit_error *pmukit_machine_open(const struct pmukit_machine_options *options,
                                         struct pmukit_machine **machine)
{
	struct pmukit_machine_options known;
	struct platform *platform;

	TRY(options_copy(&known, sizeof(known), options));
	TRY(platform_open(&(struct platform_options){ .sysroot = known.sysroot, .cpu = known.cpu },
	                  &platform));
	*machine = (struct pmukit_machine *)platform;
	return NULL;
}

void pmukit_machine_free(struct pmukit_machine *machine)
{
	if (machine)
		platform_free(platform_of(machine));
}

const char *pmukit_machine_name(struct pmukit_machine *machine)
{
	return platform_name(platform_of(machine));
}
