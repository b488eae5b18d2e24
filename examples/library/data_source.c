/* The same sampled value means different things on different CPUs. */
#include <pmukit/pmukit.h>
#include <stdio.h>

int main(void)
{
	const char *cpus[] = { "power8", "broadwell" };

	for (int i = 0; i < 2; i++) {
		struct pmukit_machine_options options = { .size = sizeof(options), .cpu = cpus[i] };
		struct pmukit_data_source *source = NULL;
		struct pmukit_machine *machine = NULL;
		struct pmukit_error *error = pmukit_machine_open(&options, &machine);

		if (!error)
			error = pmukit_data_source_decode(machine, 0x82400200442, &source);
		if (error) {
			fprintf(stderr, "%s\n", pmukit_error_message(error));
			return 2;
		}
		printf("%s: %s from %s\n", cpus[i], source->operation, source->level);
		pmukit_data_source_free(source);
		pmukit_machine_free(machine);
	}
	return 0;
}
