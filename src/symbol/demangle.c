#include "symbol/demangle.h"

#include "base/text.h"
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdio.h>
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

/* Changes the letter of all that looks like a Rust "for<...>" with thousands of lifetimes. */
static bool replace_binders(char *raw, char letter)
{
	bool has_any = false;

	for (char *at = raw; raw[1] == 'R' && (at = strchr(at + 1, 'G'));) {
		size_t digits = strspn(at + 1, BASE_62);

		if ((at[-1] == 'F' || at[-1] == 'D') && digits > 2 && at[1 + digits] == '_') {
			*at = letter;
			has_any = true;
		}
	}
	return has_any;
}

struct name_tree {
	uintptr_t first, size; /* Of the array that holds its parts. */
	size_t steps_left;
};

static bool is_leaf(enum demangle_component_type type)
{
	return type == DEMANGLE_COMPONENT_NAME || type == DEMANGLE_COMPONENT_SUB_STD ||
	       type == DEMANGLE_COMPONENT_BUILTIN_TYPE || type == DEMANGLE_COMPONENT_OPERATOR ||
	       type == DEMANGLE_COMPONENT_TEMPLATE_PARAM ||
	       type == DEMANGLE_COMPONENT_FUNCTION_PARAM || type == DEMANGLE_COMPONENT_NUMBER ||
	       type == DEMANGLE_COMPONENT_CHARACTER || type == DEMANGLE_COMPONENT_UNNAMED_TYPE;
}

/* A part has up to two children; where it has fewer, what stands there points to no part. */
static void walk_parts(struct name_tree *tree, const struct demangle_component *part)
{
	uintptr_t offset = (uintptr_t)part - tree->first;

	if (!tree->steps_left || offset >= tree->size || offset % sizeof(*part) ||
	    is_leaf(part->type))
		return;
	tree->steps_left--;
	walk_parts(tree, part->u.s_binary.left);
	walk_parts(tree, part->u.s_binary.right);
}

/* To expand a C++ pack, libiberty follows every back reference in it before it prints anything. */
static bool has_endless_pack(const char *raw)
{
	AUTO_FREE void *parts = NULL;

	if (raw[1] != 'Z' ||
	    (!strstr(raw, "Dp") && !strstr(raw, "sp") && !strstr(raw, "sZ") && !strstr(raw, "sP")))
		return false;

	const struct demangle_component *root =
		cplus_demangle_v3_components(raw, DMGL_NO_OPTS, &parts);
	struct name_tree tree = { (uintptr_t)parts, 2 * strlen(raw) * sizeof(*root),
		                  LONGEST_DEMANGLED };

	if (root)
		walk_parts(&tree, root);
	return !tree.steps_left;
}

static bool run_demanglers(const char *raw, struct demangling *demangling)
{
	if (setjmp(demangling->too_long))
		return false;
	/* Rust first: a name of its older scheme is also a valid C++ name. */
	if (rust_demangle_callback(raw, DMGL_NO_OPTS, add_piece, demangling))
		return true;
	text_truncate(&demangling->name, 0);
	return cplus_demangle_v3_callback(raw, DMGL_NO_OPTS, add_piece, demangling);
}

static char *demangle_limited(const char *raw)
{
	struct demangling demangling = { 0 };

	if (run_demanglers(raw, &demangling) && !demangling.name.failed &&
	    demangling.name.length <= LONGEST_DEMANGLED)
		return demangling.name.data;
	text_free(&demangling.name);
	return NULL;
}

/*
 * libiberty counts through a binder's lifetimes even where it prints nothing, so it never gets one
 * that is large. What only looks like one is in a hash or a name. There, two other letters in its
 * place show where it belongs in the result.
 */
static char *demangle_bare(char *raw)
{
	AUTO_FREE char *twin = strdup(raw);

	if (!twin)
		return NULL;
	if (!replace_binders(raw, 'H'))
		return has_endless_pack(raw) ? NULL : demangle_limited(raw);
	replace_binders(twin, 'J');

	AUTO_FREE char *name = demangle_limited(raw);
	AUTO_FREE char *other = demangle_limited(twin);

	if (!name || !other || strlen(name) != strlen(other))
		return NULL;
	for (size_t i = 0; name[i]; i++) {
		if (name[i] == 'H' && other[i] == 'J')
			name[i] = 'G';
		else if (name[i] != other[i])
			return NULL;
	}
	return TAKE(name);
}

char *demangle(const char *raw)
{
	if (raw[0] != '_' || strnlen(raw, LONGEST_MANGLED + 1) > LONGEST_MANGLED)
		return NULL;

	/* "@plt" and "@@GLIBCXX_3.4" are no part of the mangled name. */
	const char *suffix = strchrnul(raw, '@');
	AUTO_FREE char *bare = strndup(raw, suffix - raw);
	AUTO_FREE char *name = bare ? demangle_bare(bare) : NULL;
	char *whole;

	if (!name || !*suffix)
		return TAKE(name);
	return asprintf(&whole, "%s%s", name, suffix) >= 0 ? whole : NULL;
}
