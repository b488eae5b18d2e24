/*
 * Usage: encode CPU NAME...
 * Keeps the names to which pmukit and libpfm4 give the same config, and prints how many they are.
 * Then prints a line for each round: pmukit's and libpfm4's nanoseconds an event.
 */
#include "encode_libpfm.h"
#include "event/event.h"
#include <stdio.h>
#include <time.h>

#define ROUNDS 301

static struct platform *platform;

static bool pmukit_encode(const char *name, uint64_t *config)
{
	AUTO(event_list_free) struct event_list list = { 0 };
	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error = event_list_parse(&list, platform, name);

	if (!error)
		*config = list.events.items[0].attr.config;
	return !error;
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static struct pmukit_error *time_round(bool (*encode)(const char *, uint64_t *),
                                       const struct string_vector *names, double *nanoseconds)
{
	double start = now();
	uint64_t config;

	for (size_t i = 0; i < names->count; i++)
		if (!encode(names->items[i], &config))
			return error_new(PMUKIT_INVALID, "%s no longer encodes", names->items[i]);
	*nanoseconds = (now() - start) / (double)names->count;
	return NULL;
}

static struct pmukit_error *measure(const char *cpu, char **candidates)
{
	AUTO_VECTOR struct string_vector names = { 0 };

	TRY(platform_open(&(struct platform_options){ .cpu = cpu }, &platform));
	if (!libpfm_start())
		return error_new(PMUKIT_UNSUPPORTED, "libpfm4 does not start");
	for (char **name = candidates; *name; name++) {
		uint64_t ours, theirs;

		if (pmukit_encode(*name, &ours) && libpfm_encode(*name, &theirs) && ours == theirs)
			TRY(vector_push(&names, *name));
	}
	if (!names.count)
		return error_new(PMUKIT_NOT_FOUND, "pmukit and libpfm4 agree on no event");
	printf("%zu\n", names.count);
	for (int round = 0; round < ROUNDS; round++) {
		double ours = 0, theirs = 0;

		TRY(time_round(pmukit_encode, &names, &ours));
		TRY(time_round(libpfm_encode, &names, &theirs));
		printf("%.1f %.1f\n", ours, theirs);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error =
		argc > 2 ? measure(argv[1], argv + 2)
			 : error_new(PMUKIT_INVALID, "usage: encode CPU NAME...");

	if (error)
		fprintf(stderr, "encode: %s\n", pmukit_error_message(error));
	platform_free_at(&platform);
	return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
