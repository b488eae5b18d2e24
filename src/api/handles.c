#include "api/handles.h"

#include <string.h>
#include <sys/mman.h>

/* Far above any real struct: a larger size was never set. */
#define LARGEST_OPTIONS 4096

const char *pmukit_version(void)
{
	return PMUKIT_VERSION;
}

struct pmukit_error *error_unknown_flag(void)
{
	return error_new(PMUKIT_UNSUPPORTED,
	                 "the options use a flag that libpmukit " PMUKIT_VERSION " does not have");
}

void *map_wiped_on_fork(size_t size)
{
	void *page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page != MAP_FAILED && madvise(page, size, MADV_WIPEONFORK) == 0)
		return page;
	if (page != MAP_FAILED)
		munmap(page, size);
	return NULL;
}

struct pmukit_error *options_copy(void *known, size_t known_size, const void *given)
{
	memset(known, 0, known_size);
	if (!given)
		return NULL;

	size_t size = *(const size_t *)given;

	if (size < sizeof(size) || size > LARGEST_OPTIONS)
		return error_new(PMUKIT_INVALID, "set the options' size to the struct's sizeof");
	for (size_t i = known_size; i < size; i++)
		if (((const char *)given)[i])
			return error_new(PMUKIT_UNSUPPORTED,
			                 "the options use a member that libpmukit " PMUKIT_VERSION
			                 " does not have");
	memcpy(known, given, MIN(size, known_size));
	return NULL;
}
