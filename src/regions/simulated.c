#include "regions/simulated.h"

#include <pthread.h>
#include <string.h>

/* Its requests are instructions that do nothing on a real CPU. */
#if __has_include(<valgrind/callgrind.h>)
#include <valgrind/callgrind.h>
#else
#define CALLGRIND_TOGGLE_COLLECT
#define VALGRIND_PRINTF(text) (void)(text)
#endif

/* The request toggles, and so handles must share one count of a thread's reasons to be on. */
static pthread_key_t reasons_key;
static bool has_key;

static bool is_listed(const char *name, const char *names)
{
	for (const char *item = names; *item; item += *item == ',') {
		size_t length = strcspn(item, ",");

		if (length == strlen(name) && !strncmp(item, name, length))
			return true;
		item += length;
	}
	return !*names;
}

bool simulated_region_is_open(const struct region_thread *thread, const char *names)
{
	for (const struct region *open = thread->innermost; open->depth; open = open->parent)
		if (is_listed(open->name, names))
			return true;
	return false;
}

static void set_reasons(uintptr_t reasons)
{
	bool was_counted = pthread_getspecific(reasons_key);

	// NOLINTNEXTLINE(performance-no-int-to-ptr): it is a number, and never followed.
	if (!pthread_setspecific(reasons_key, (void *)reasons) && was_counted != (reasons > 0)) {
		CALLGRIND_TOGGLE_COLLECT;
	}
}

/* A child starts with no open region. */
static void stop_counting(void)
{
	set_reasons(0);
}

static void make_key(void)
{
	has_key = !pthread_key_create(&reasons_key, NULL) &&
	          !pthread_atfork(NULL, NULL, stop_counting);
}

void simulated_count_thread(const struct region_thread *thread, bool is_counted)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	static atomic_bool has_told;

	pthread_once(&once, make_key);
	if (thread->plan->options.inherit && !atomic_exchange(&has_told, true))
		VALGRIND_PRINTF(SIMULATED_ALL_THREADS_MARK "\n");
	if (has_key)
		set_reasons((uintptr_t)pthread_getspecific(reasons_key) + (is_counted ? 1 : -1));
}
