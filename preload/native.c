/*
 * The functions that jemalloc, tcmalloc and mimalloc have besides C's. Programs test whether these
 * exist, so this library must not define them. Where they do exist, it takes over the slots through
 * which the program and the libraries that it started with call them.
 */
#include "log.h"

#if defined(__x86_64__) || defined(__aarch64__)
#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>

#ifdef __x86_64__
#define IS_CALL_SLOT(type) ((type) == R_X86_64_JUMP_SLOT || (type) == R_X86_64_GLOB_DAT)
#else
#define IS_CALL_SLOT(type) ((type) == R_AARCH64_JUMP_SLOT || (type) == R_AARCH64_GLOB_DAT)
#endif

/* Their arguments are all words, three at most, so one signature forwards any of them. */
typedef void *native_function(size_t a, size_t b, size_t c);

// clang-format off
#define NATIVE_FUNCTIONS(NEW, RESIZE, FREE) \
	NEW(mallocx, a) RESIZE(rallocx) FREE(dallocx) FREE(sdallocx) \
	FREE(free_sized) FREE(free_aligned_sized) \
	NEW(je_malloc, a) NEW(je_calloc, a * b) NEW(je_aligned_alloc, b) NEW(je_mallocx, a) \
	RESIZE(je_realloc) RESIZE(je_rallocx) FREE(je_free) FREE(je_dallocx) FREE(je_sdallocx) \
	NEW(tc_malloc, a) NEW(tc_calloc, a * b) NEW(tc_memalign, b) NEW(tc_new, a) NEW(tc_newarray, a) \
	RESIZE(tc_realloc) FREE(tc_free) FREE(tc_free_sized) FREE(tc_delete) FREE(tc_deletearray) \
	NEW(mi_malloc, a) NEW(mi_zalloc, a) NEW(mi_malloc_small, a) NEW(mi_zalloc_small, a) \
	NEW(mi_calloc, a * b) NEW(mi_mallocn, a * b) NEW(mi_malloc_aligned, a) NEW(mi_zalloc_aligned, a) \
	NEW(mi_new, a) NEW(mi_new_n, a * b) NEW(mi_new_aligned, a) NEW(mi_heap_malloc, b) \
	RESIZE(mi_realloc) RESIZE(mi_realloc_aligned) FREE(mi_free) FREE(mi_free_size)

#define DEFINE(name, body) \
	static native_function *next_##name; \
	static void *logged_##name(size_t a, size_t b, size_t c) { body; }
#define DEFINE_NEW(name, size) DEFINE(name, return FORWARD_ALLOCATION(next_##name(a, b, c), size))
#define DEFINE_RESIZE(name) DEFINE(name, return FORWARD_RESIZE(next_##name(a, b, c), (void *)a, b))
#define DEFINE_FREE(name) DEFINE(name, FORWARD_FREE(next_##name(a, b, c), (void *)a); return NULL)
#define LIST(name, ...) { #name, &next_##name, logged_##name },

NATIVE_FUNCTIONS(DEFINE_NEW, DEFINE_RESIZE, DEFINE_FREE)

static const struct native {
	const char *name;
	native_function **next, *logged;
} natives[] = { NATIVE_FUNCTIONS(LIST, LIST, LIST) };
// clang-format on

struct loaded_object {
	uintptr_t base, read_only_start, read_only_end;
	uintptr_t tags[DT_NUM];
};

/* The loader has added the base to the addresses, unless the section is read-only. */
static const void *table_of(const struct loaded_object *object, int tag)
{
	return (const void *)(object->tags[tag] +
	                      (object->tags[tag] < object->base ? object->base : 0));
}

static void write_slot(const struct loaded_object *object, uintptr_t slot,
                       native_function *function)
{
	uintptr_t page_size = getpagesize(), page = slot & -page_size;
	bool is_read_only =
		slot >= object->read_only_start && page + page_size <= object->read_only_end;

	if (is_read_only && mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) != 0)
		return;
	*(native_function **)slot = function;
	if (is_read_only)
		mprotect((void *)page, page_size, PROT_READ);
}

static void take_slots(const struct loaded_object *object, int table_tag, int size_tag)
{
	const ElfW(Rela) *relocations = table_of(object, table_tag);
	const ElfW(Sym) *symbols = table_of(object, DT_SYMTAB);
	const char *names = table_of(object, DT_STRTAB);

	for (size_t i = 0; i < object->tags[size_tag] / sizeof(*relocations); i++) {
		const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];

		if (!IS_CALL_SLOT(ELF64_R_TYPE(relocations[i].r_info)) ||
		    symbol->st_shndx != SHN_UNDEF)
			continue;
		array_for_each(native, natives)
			if (*native->next && !strcmp(names + symbol->st_name, native->name))
				write_slot(object, object->base + relocations[i].r_offset,
				           native->logged);
	}
}

static int visit_object(struct dl_phdr_info *info, size_t size, void *unused)
{
	struct loaded_object object = { .base = info->dlpi_addr };

	(void)size, (void)unused;
	for (const ElfW(Phdr) *segment = info->dlpi_phdr;
	     segment < info->dlpi_phdr + info->dlpi_phnum; segment++) {
		uintptr_t start = object.base + segment->p_vaddr;

		if (segment->p_type == PT_GNU_RELRO) {
			object.read_only_start = start;
			object.read_only_end = start + segment->p_memsz;
		}
		for (const ElfW(Dyn) *entry = (const void *)start;
		     segment->p_type == PT_DYNAMIC && entry->d_tag; entry++)
			if (entry->d_tag > 0 && entry->d_tag < DT_NUM)
				object.tags[entry->d_tag] = entry->d_un.d_val;
	}
	take_slots(&object, DT_JMPREL, DT_PLTRELSZ);
	take_slots(&object, DT_RELA, DT_RELASZ);
	return 0;
}

__attribute__((constructor)) static void take_over(void)
{
	static const char *const families[] = { "mallocx", "je_malloc", "tc_malloc", "mi_malloc" };
	bool has_any = false;

	array_for_each(name, families)
		has_any |= dlsym(RTLD_DEFAULT, *name) != NULL;
	if (has_any) {
		array_for_each(native, natives)
			*native->next = dlsym(RTLD_DEFAULT, native->name);
		dl_iterate_phdr(visit_object, NULL);
	}
	/* The program must not find those errors waiting. */
	dlerror();
}
#endif
