#include "symbol/demangle.h"

#include "base/macros.h"
#include <libiberty/demangle.h>
#include <stdio.h>
#include <string.h>

static char *demangle_bare(const char *raw)
{
	/* Rust first: a name of its older scheme is also a valid C++ name. */
	char *name = rust_demangle(raw, DMGL_NO_OPTS);

	return name ? name : cplus_demangle_v3(raw, DMGL_NO_OPTS);
}

char *demangle(const char *raw)
{
	if (raw[0] != '_')
		return NULL;

	/* "@plt" and "@@GLIBCXX_3.4" are no part of the mangled name. */
	const char *suffix = strchr(raw, '@');

	if (!suffix)
		return demangle_bare(raw);

	AUTO_FREE char *bare = strndup(raw, suffix - raw);
	AUTO_FREE char *name = bare ? demangle_bare(bare) : NULL;
	char *whole;

	return name && asprintf(&whole, "%s%s", name, suffix) >= 0 ? whole : NULL;
}
