#include "symbol/demangle.h"

#include "base/text.h"
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <string.h>

#define LONGEST_MANGLED 4096
/* Back references can double a name's length with every few bytes. */
#define LONGEST_DEMANGLED 65536
#define BASE_62 "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

struct demangling {
	struct text name;
	jmp_buf too_long;
};

static void add_piece(const char *piece, size_t length, void *context)
{
	struct demangling *demangling = context;

	/* The demanglers hold no memory, except while Rust's passes on a name that is not ASCII. */
	if (demangling->name.failed || (demangling->name.length > LONGEST_DEMANGLED && length &&
	                                (unsigned char)piece[length - 1] < 0x80))
		longjmp(demangling->too_long, 1);
	text_add_bytes(&demangling->name, piece, length);
}

/* libiberty counts through the lifetimes of a Rust "for<...>" even where it prints nothing. */
static bool may_bind_endless_lifetimes(const char *raw)
{
	for (const char *at = raw; raw[1] == 'R' && (at = strchr(at + 1, 'G'));) {
		size_t digits = strspn(at + 1, BASE_62);

		if ((at[-1] == 'F' || at[-1] == 'D') && digits > 2 && at[1 + digits] == '_')
			return true;
	}
	return false;
}

static bool demangle_bare(const char *raw, struct demangling *demangling)
{
	if (may_bind_endless_lifetimes(raw))
		return false;
	if (setjmp(demangling->too_long))
		return false;
	/* Rust first: a name of its older scheme is also a valid C++ name. */
	if (rust_demangle_callback(raw, DMGL_NO_OPTS, add_piece, demangling))
		return true;
	text_truncate(&demangling->name, 0);
	return cplus_demangle_v3_callback(raw, DMGL_NO_OPTS, add_piece, demangling);
}

char *demangle(const char *raw)
{
	if (raw[0] != '_' || strnlen(raw, LONGEST_MANGLED + 1) > LONGEST_MANGLED)
		return NULL;

	/* "@plt" and "@@GLIBCXX_3.4" are no part of the mangled name. */
	const char *suffix = strchrnul(raw, '@');
	AUTO_FREE char *bare = strndup(raw, suffix - raw);
	struct demangling demangling = { 0 };

	if (bare && demangle_bare(bare, &demangling) &&
	    demangling.name.length <= LONGEST_DEMANGLED) {
		text_add(&demangling.name, suffix);
		if (!demangling.name.failed)
			return demangling.name.data;
	}
	text_free(&demangling.name);
	return NULL;
}
