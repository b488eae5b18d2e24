/* C's allocators, each forwarded to the next definition. */
#include "log.h"
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <string.h>

#define ALLOCATORS(X) \
	X(malloc) \
	X(calloc) \
	X(free) \
	X(realloc) \
	X(posix_memalign) \
	X(aligned_alloc) X(memalign) X(valloc) X(strdup) X(strndup) X(pvalloc) X(dlclose)
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name.
#define DECLARE(name) __typeof__(name) *name;
#define RESOLVE(name) next.name = dlsym(RTLD_NEXT, #name);

static struct {
	ALLOCATORS(DECLARE)
} next;
static bool is_resolving, is_resolved;

/* All at once, and before there are threads: a later dlsym() would discard the program's dlerror().
 */
__attribute__((constructor)) static void resolve(void)
{
	if (is_resolved)
		return;
	is_resolving = true;
	ALLOCATORS(RESOLVE)
	is_resolving = false;
	is_resolved = true;
}

#define NEXT(name) (is_resolved ? (void)0 : resolve(), next.name)

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved.

EXPORT void *malloc(size_t size)
{
	return FORWARD_ALLOCATION(NEXT(malloc)(size), size);
}

EXPORT void *calloc(size_t count, size_t size)
{
	/* Before glibc 2.34 dlsym() calls calloc(), and has a static buffer for when that fails. */
	if (is_resolving)
		return NULL;
	return FORWARD_ALLOCATION(NEXT(calloc)(count, size), count * size);
}

EXPORT void free(void *block)
{
	if (block && !is_resolving)
		FORWARD_FREE(NEXT(free)(block), block);
}

EXPORT void *realloc(void *block, size_t size)
{
	return FORWARD_RESIZE(NEXT(realloc)(block, size), block, size);
}

EXPORT void *reallocarray(void *block, size_t count, size_t size)
{
	size_t total;

	if (__builtin_mul_overflow(count, size, &total)) {
		errno = ENOMEM;
		return NULL;
	}
	return FORWARD_RESIZE(NEXT(realloc)(block, total), block, total);
}

EXPORT int posix_memalign(void **block, size_t alignment, size_t size)
{
	bool is_outermost = forwarding_begin();
	int failure = NEXT(posix_memalign)(block, alignment, size);

	forwarding_end(is_outermost, failure ? NULL : *block, size, CALLER);
	return failure;
}

EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
	return FORWARD_ALLOCATION(NEXT(aligned_alloc)(alignment, size), size);
}

EXPORT void *memalign(size_t alignment, size_t size)
{
	return FORWARD_ALLOCATION(NEXT(memalign)(alignment, size), size);
}

EXPORT void *valloc(size_t size)
{
	return FORWARD_ALLOCATION(NEXT(valloc)(size), size);
}

EXPORT void *pvalloc(size_t size)
{
	return FORWARD_ALLOCATION(NEXT(pvalloc)(size), size);
}

EXPORT char *strdup(const char *string)
{
	return FORWARD_ALLOCATION(NEXT(strdup)(string), strlen(string) + 1);
}

EXPORT char *strndup(const char *string, size_t limit)
{
	return FORWARD_ALLOCATION(NEXT(strndup)(string, limit), strnlen(string, limit) + 1);
}

EXPORT int dlclose(void *library)
{
	int result = NEXT(dlclose)(library);

	stack_forget();
	return result;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
