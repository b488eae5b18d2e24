#include "memory/line_size.h"

#include "model/family.h"

static unsigned family_line_size(const char *cpu_id)
{
	AUTO_POINTER(platform_free) struct platform *platform = NULL;
	const struct source_vector *sources;
	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *unknown =
		platform_open(&(struct platform_options){ .cpu = cpu_id }, &platform)
			?: platform_sources(platform, &sources);

	return !unknown && sources->count && sources->items->family
	               ? sources->items->family->cache_line_size
	               : 0;
}

static bool is_line_size(unsigned size)
{
	return size >= SMALLEST_LINE_SIZE && size <= LARGEST_LINE_SIZE && !(size & (size - 1));
}

unsigned recorded_line_size(const struct recording_header *header)
{
	unsigned size = header->cache_line_size;

	if (!is_line_size(size) && *header->cpu_id)
		size = family_line_size(header->cpu_id);
	if (is_line_size(size))
		return size;
	return header->arch == ARCH_S390 ? 256 : header->arch == ARCH_POWERPC ? 128 : 64;
}
