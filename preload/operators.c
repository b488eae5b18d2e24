/*
 * C++'s operators new and delete, by their mangled names. Their arguments are all words, three at
 * most, so one signature forwards any of them.
 */
#include "log.h"
#include <dlfcn.h>

#if __SIZEOF_SIZE_T__ == 8
#define SIZE "m"
#else
#define SIZE "j"
#endif
#define ALIGN "St11align_val_t"
#define NOTHROW "RKSt9nothrow_t"

typedef void *new_function(size_t size, size_t second, size_t third);
typedef void delete_function(void *block, size_t second, size_t third);

// clang-format off
#define NEW_FORMS(X, name, prefix) \
	X(name, prefix SIZE, false, true) \
	X(name##_nothrow, prefix SIZE NOTHROW, false, false) \
	X(name##_aligned, prefix SIZE ALIGN, true, true) \
	X(name##_aligned_nothrow, prefix SIZE ALIGN NOTHROW, true, false)
#define DELETE_FORMS(X, name, prefix) \
	X(name, prefix) \
	X(name##_sized, prefix SIZE) \
	X(name##_nothrow, prefix NOTHROW) \
	X(name##_aligned, prefix ALIGN) \
	X(name##_sized_aligned, prefix SIZE ALIGN) \
	X(name##_aligned_nothrow, prefix ALIGN NOTHROW)
#define NEWS(X) NEW_FORMS(X, new_object, "_Znw") NEW_FORMS(X, new_array, "_Zna")
#define DELETES(X) DELETE_FORMS(X, delete_object, "_ZdlPv") DELETE_FORMS(X, delete_array, "_ZdaPv")

#define DECLARE(name, ...) static void *next_##name;
#define RESOLVE(name, symbol, ...) next_##name = dlsym(RTLD_NEXT, symbol);

NEWS(DECLARE)
DELETES(DECLARE)
// clang-format on

__attribute__((constructor)) static void resolve(void)
{
	static bool is_resolved;

	if (is_resolved)
		return;

	/* A C program has none of them, and must not find those errors waiting. */
	NEWS(RESOLVE)
	DELETES(RESOLVE)
	dlerror();
	is_resolved = true;
}

/*
 * A C program that loads C++ with dlopen() has no next operator. malloc() serves, as it would in
 * the C++ library, which is needed only to call the new handler and to throw.
 */
static void *new_without_next(const char *symbol, bool is_aligned, bool throws, size_t size,
                              size_t second, size_t third)
{
	static const char *const runtimes[] = { "libstdc++.so.6", "libc++.so.1" };
	void *block = is_aligned ? aligned_alloc(second, size ?: 1) : malloc(size ?: 1);

	if (block)
		return block;
	array_for_each(runtime, runtimes) {
		void *library = dlopen(*runtime, RTLD_LAZY | RTLD_NOLOAD);
		new_function *function = library ? dlsym(library, symbol) : NULL;

		if (function)
			return function(size, second, third);
	}
	if (throws)
		abort();
	return NULL;
}

#define DEFINE_NEW(name, symbol, is_aligned, throws) \
	EXPORT new_function name __asm__(symbol); \
	void *name(size_t size, size_t second, size_t third) \
	{ \
		resolve(); \
		new_function *next = next_##name; \
		return FORWARD_ALLOCATION( \
			next ? next(size, second, third) \
			     : new_without_next(symbol, is_aligned, throws, size, second, third), \
			size); \
	}

#define DEFINE_DELETE(name, symbol) \
	EXPORT delete_function name __asm__(symbol); \
	void name(void *block, size_t second, size_t third) \
	{ \
		resolve(); \
		delete_function *next = next_##name; \
		FORWARD_FREE(next ? next(block, second, third) : free(block), block); \
	}

NEWS(DEFINE_NEW)
DELETES(DEFINE_DELETE)
