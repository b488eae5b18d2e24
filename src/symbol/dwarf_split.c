/*
 * Split DWARF: most of a unit is in a .dwo file, or in a .dwp that packs them all, and the binary
 * has only its skeleton.
 *
 * libdw joins the two, but cannot be given the file: it opens the path that the skeleton has, be it
 * a FIFO, and before version 0.191 it reads neither packages nor zstd. So the unit's sections are
 * copied to a file in memory, whose path stands in the skeleton while libdw looks.
 */
#include "base/file.h"
#include "base/scan.h"
#include "symbol/dwarf_state.h"
#include "symbol/elf_maker.h"
#include "symbol/store.h"
#include <dwarf.h>
#include <errno.h>
#include <sys/mman.h>

enum split_section {
	SPLIT_INFO,
	SPLIT_TYPES,
	SPLIT_ABBREVIATIONS,
	SPLIT_LINES,
	SPLIT_LOCATIONS_4,
	SPLIT_LOCATIONS,
	SPLIT_STRING_OFFSETS,
	SPLIT_RANGES,
	SPLIT_STRINGS, /* Last, so that they can be a hole. */
	SPLIT_SECTIONS
};

/* With the column that stands for it in a package's index of GNU's version 2, and of version 5. */
static const struct {
	const char *name;
	uint32_t columns[2];
} sections[] = {
	[SPLIT_INFO] = { ".debug_info.dwo", { 1, 1 } },
	[SPLIT_TYPES] = { ".debug_types.dwo", { 2, 0 } },
	[SPLIT_ABBREVIATIONS] = { ".debug_abbrev.dwo", { 3, 3 } },
	[SPLIT_LINES] = { ".debug_line.dwo", { 4, 4 } },
	[SPLIT_LOCATIONS_4] = { ".debug_loc.dwo", { 5, 0 } },
	[SPLIT_LOCATIONS] = { ".debug_loclists.dwo", { 0, 5 } },
	[SPLIT_STRING_OFFSETS] = { ".debug_str_offsets.dwo", { 6, 6 } },
	[SPLIT_RANGES] = { ".debug_rnglists.dwo", { 0, 8 } },
	[SPLIT_STRINGS] = { ".debug_str.dwo", { 0, 0 } },
};

#define MOST_COLUMNS 16
#define LONGEST_DESCRIPTOR_PATH sizeof("/proc/self/fd/2147483647")

struct split_unit {
	uint64_t id;
	struct text sections[SPLIT_SECTIONS];
	/* A package's strings serve all of its units, so the copy has a hole in their place. */
	const Elf_Data *shared_strings;
};

static void split_unit_free(struct split_unit *unit)
{
	array_for_each(section, unit->sections)
		text_free(section);
	unit->shared_strings = NULL;
}

static bool is_section(Elf *elf, const GElf_Shdr *header, const char *wanted)
{
	const char *name = elf_section_name(elf, header);

	return *name && strcmp(skip_prefix(name, ".z") ?: name + 1, wanted + 1) == 0;
}

static struct cursor contents_of(Elf *elf, const char *name)
{
	const Elf_Data *data = elf_rawdata(elf_section_named(elf, name, &(GElf_Shdr){ 0 }), NULL);

	return data && data->d_buf ? cursor_over(data->d_buf, data->d_size, elf_is_swapped(elf))
	                           : cursor_over("", 0, false);
}

/* Each type unit may have a section of its own. */
static void copy_whole_file(Elf *elf, struct split_unit *unit)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
		for (int i = 0; i < SPLIT_SECTIONS; i++) {
			const Elf_Data *data = is_section(elf, &header, sections[i].name)
			                               ? elf_rawdata(section, NULL)
			                               : NULL;

			if (data && data->d_buf)
				text_add_bytes(&unit->sections[i], data->d_buf, data->d_size);
		}
	}
}

static uint32_t u32_at(struct cursor array, uint64_t index)
{
	cursor_array(&array, index, sizeof(uint32_t));
	return cursor_u32(&array);
}

/* The index is a hash table of units' ids, and then the row of each. Rows count from 1. */
static uint32_t find_row(struct cursor ids, uint32_t slot_count, uint64_t wanted)
{
	struct cursor rows = cursor_from(ids, (uint64_t)slot_count * sizeof(uint64_t));
	uint32_t slot = wanted, row = 1;

	for (uint32_t tried = 0; row && tried < slot_count; tried++, slot += wanted >> 32 | 1) {
		struct cursor id =
			cursor_from(ids, (uint64_t)(slot %= slot_count) * sizeof(uint64_t));

		row = u32_at(rows, slot);
		if (cursor_u64(&id) == wanted)
			return row;
	}
	return 0;
}

static bool copy_from_package(Elf *elf, struct split_unit *unit)
{
	struct cursor index = contents_of(elf, ".debug_cu_index");
	bool is_standard = cursor_u32(&index) != 2;
	uint32_t column_count = cursor_u32(&index), unit_count = cursor_u32(&index);
	uint32_t slot_count = cursor_u32(&index);
	uint64_t row = find_row(index, slot_count, unit->id);

	cursor_array(&index, slot_count, sizeof(uint64_t) + sizeof(uint32_t));
	if (!row || column_count > MOST_COLUMNS)
		return false;
	/* A row of column names, a row of offsets for each unit, and a row of sizes for each. */
	for (uint32_t column = 0; column < column_count; column++) {
		for (int i = 0; i < SPLIT_SECTIONS; i++) {
			if (!u32_at(index, column) ||
			    u32_at(index, column) != sections[i].columns[is_standard])
				continue;

			struct cursor part =
				cursor_from(contents_of(elf, sections[i].name),
			                    u32_at(index, row * column_count + column));
			uint32_t size = u32_at(index, (unit_count + row) * column_count + column);
			const void *bytes = cursor_take(&part, size);

			if (bytes)
				text_add_bytes(&unit->sections[i], bytes, size);
		}
	}
	unit->shared_strings = elf_rawdata(
		elf_section_named(elf, sections[SPLIT_STRINGS].name, &(GElf_Shdr){ 0 }), NULL);
	return true;
}

static struct pmukit_error *write_unit(const struct split_unit *unit, Elf *skeleton, int fd)
{
	const char *name = "a copy of split DWARF";
	uint64_t hole = unit->shared_strings ? unit->shared_strings->d_size : 0;
	struct made_section made[SPLIT_SECTIONS];
	AUTO_TEXT struct text headers = { 0 };

	for (int i = 0; i < SPLIT_SECTIONS; i++)
		made[i] = (struct made_section){ sections[i].name, unit->sections[i].length };
	made[SPLIT_STRINGS].size += hole;
	elf_make_headers(&headers, elf_machine(skeleton),
	                 elf_getident(skeleton, NULL)[EI_DATA] == ELFDATA2MSB, made,
	                 SPLIT_SECTIONS);
	TRY(text_check(&headers) ?: file_write_all(fd, headers.data, headers.length, name));
	array_for_each(section, unit->sections)
		TRY(text_check(section)
		            ?: file_write_all(fd, text_string(section), section->length, name));
	return ftruncate(fd, lseek(fd, 0, SEEK_CUR) + (off_t)hole) < 0
	               ? error_system(errno, "cannot write %s", name)
	               : NULL;
}

static bool has_unit(int fd, uint64_t wanted)
{
	Dwarf *dwarf = dwarf_begin(fd, DWARF_C_READ);
	uint64_t id = ~wanted;

	for (Dwarf_CU *unit = NULL;
	     id != wanted && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, NULL, NULL) == 0;)
		dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &id, NULL, NULL);
	dwarf_end(dwarf);
	return id == wanted;
}

static const char *split_name(Dwarf_Die *skeleton)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(skeleton, DW_AT_dwo_name, &attribute)
	                                ?: dwarf_attr(skeleton, DW_AT_GNU_dwo_name, &attribute));
}

/* `*place` is the skeleton's name for its file, with room for a longer one; or else NULL. */
static struct pmukit_error *make_room_in_name(struct arena *arena, Elf *elf, Dwarf_Die *skeleton,
                                              char **place)
{
	uintptr_t name = (uintptr_t)split_name(skeleton);
	GElf_Shdr header;

	*place = NULL;
	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
		if (!is_section(elf, &header, ".debug_str") &&
		    !is_section(elf, &header, ".debug_line_str"))
			continue;

		const Elf_Data *data = elf_getdata(section, NULL);
		uintptr_t offset = data ? name - (uintptr_t)data->d_buf : 0;

		if (!data || offset >= data->d_size)
			continue;
		if (data->d_size - offset < LONGEST_DESCRIPTOR_PATH) {
			size_t size = data->d_size + LONGEST_DESCRIPTOR_PATH;
			void *longer = arena_alloc(arena, 1, size);

			TRY_ALLOC(longer);
			elf_replace_contents(section, memcpy(longer, data->d_buf, data->d_size),
			                     size);
		}
		*place = (char *)data->d_buf + offset;
	}
	return NULL;
}

struct split_search {
	struct debug_info *debug;
	struct binary_debug *state;
	struct compile_unit *unit;
	struct split_unit copy;
	bool is_joined;
	struct pmukit_error *failure; /* Of the first file that is there and of no use. */
	struct arena arena;
};

static void split_search_free(struct split_search *search)
{
	split_unit_free(&search->copy);
	pmukit_error_free_at(&search->failure);
	arena_free(&search->arena);
}

static struct pmukit_error *join(struct split_search *search, const char *source)
{
	AUTO_CLOSE int fd = memfd_create("split DWARF", MFD_CLOEXEC);
	Elf *elf = search->state->own.file.elf;
	char saved[LONGEST_DESCRIPTOR_PATH], *name;
	Dwarf_Die split = { 0 };

	if (fd < 0)
		return error_system(errno, "cannot copy %s", source);
	TRY(write_unit(&search->copy, elf, fd));
	if (!has_unit(fd, search->copy.id))
		return error_new(PMUKIT_INVALID, "%s is of another build, or damaged", source);
	TRY(make_room_in_name(&search->debug->arena, elf, &search->unit->die, &name));
	if (name) {
		memcpy(saved, name, sizeof(saved));
		snprintf(name, sizeof(saved), "/proc/self/fd/%d", fd);
		dwarf_cu_info(search->unit->die.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
		memcpy(name, saved, sizeof(saved));
	}
	if (!split.addr)
		return error_new(PMUKIT_INVALID, "libdw cannot read %s", source);
	search->is_joined = true;
	search->unit->contents = split;
	elf = dwarf_getelf(dwarf_cu_getdwarf(split.cu));
	if (search->copy.shared_strings)
		elf_replace_contents(
			elf_section_named(elf, sections[SPLIT_STRINGS].name, &(GElf_Shdr){ 0 }),
			search->copy.shared_strings->d_buf, search->copy.shared_strings->d_size);
	return dwarf_end_strings(&search->debug->arena, elf);
}

static struct pmukit_error *join_from_file(struct split_search *search, const char *path)
{
	AUTO_ELF_FILE struct elf_file file = { 0 };

	TRY(elf_file_open(path, &file));
	TRY(elf_file_unpack_dwarf(&file, path));
	copy_whole_file(file.elf, &search->copy);
	return join(search, path);
}

static struct pmukit_error *join_from_open_package(struct split_search *search, const char *path)
{
	if (!copy_from_package(search->state->package.elf, &search->copy))
		return error_new(PMUKIT_INVALID, "%s is of another build, or lacks a unit", path);
	return join(search, path);
}

static struct pmukit_error *join_from_package(struct split_search *search, const char *path)
{
	AUTO_ELF_FILE struct elf_file file = { 0 };

	TRY(elf_file_open(path, &file));
	TRY(elf_file_unpack_dwarf(&file, path));
	TRY(dwarf_end_strings(&search->debug->arena, file.elf));

	struct cursor index = contents_of(file.elf, ".debug_cu_index");

	if (!cursor_left(&index))
		return error_new(PMUKIT_INVALID, "%s has no index of units", path);
	/* Later units need these, when the descriptor is gone. */
	for (int i = 0; i < SPLIT_SECTIONS; i++)
		contents_of(file.elf, sections[i].name);
	elf_file_detach(&file);
	search->state->package = file;
	file = (struct elf_file){ 0 };
	TRY_ALLOC(search->state->package_path = arena_string(&search->debug->arena, path));
	return join_from_open_package(search, path);
}

typedef struct pmukit_error *split_joiner(struct split_search *search, const char *path);

PRINTF_LIKE(3, 4)
static struct pmukit_error *try_place(struct split_search *search, split_joiner *joiner,
                                      const char *format, ...)
{
	va_list arguments;

	if (search->is_joined)
		return NULL;
	va_start(arguments, format);
	const char *path = arena_vprintf(&search->arena, format, arguments);
	va_end(arguments);
	TRY_ALLOC(path);
	split_unit_free(&search->copy);

	AUTO_POINTER(pmukit_error_free) struct pmukit_error *error = joiner(search, path);

	if (error && pmukit_error_cause(error) == PMUKIT_NO_MEMORY)
		return TAKE(error);
	if (error && !search->failure && !error_is_missing_file(error))
		search->failure = TAKE(error);
	return NULL;
}

static struct pmukit_error *try_packages(struct split_search *search)
{
	struct binary_debug *state = search->state;
	const char *root = search->debug->store->options.symfs;

	if (state->package.elf)
		return try_place(search, join_from_open_package, "%s", state->package_path);
	if (state->has_tried_packages)
		return NULL;
	state->has_tried_packages = true;
	TRY(try_place(search, join_from_package, "%s.dwp", state->real_path));
	if (!state->package.elf)
		TRY(try_place(search, join_from_package, "%s%s.dwp", root, state->binary->path));
	return NULL;
}

static struct pmukit_error *try_files(struct split_search *search, const char *name)
{
	const char *roots[] = { search->debug->store->options.symfs, "" };
	const char *binaries[] = { search->state->real_path,
		                   arena_printf(&search->arena, "%s%s", roots[0],
		                                search->state->binary->path) };
	Dwarf_Attribute attribute;
	const char *built_in =
		dwarf_formstring(dwarf_attr(&search->unit->die, DW_AT_comp_dir, &attribute));

	built_in = *name == '/' ? "" : built_in ?: ".";
	for (size_t i = *roots[0] ? 0 : 1;
	     i < ARRAY_SIZE(roots) && (*name == '/' || *built_in == '/'); i++)
		TRY(try_place(search, join_from_file, "%s%s%s%s", roots[i], built_in,
		              *name == '/' ? "" : "/", name));
	array_for_each(binary, binaries) {
		TRY_ALLOC(*binary);

		int folder = (int)(basename(*binary) - *binary);

		TRY(try_place(search, join_from_file, "%.*s%s/%s", folder, *binary, built_in,
		              name));
		TRY(try_place(search, join_from_file, "%.*s%s", folder, *binary, name));
		TRY(try_place(search, join_from_file, "%.*s%s", folder, *binary, basename(name)));
	}
	return NULL;
}

struct pmukit_error *unit_find_contents(struct debug_info *debug, struct binary_debug *state,
                                        struct compile_unit *unit)
{
	AUTO(split_search_free)
	struct split_search search = { debug, state, unit, .is_joined = false };

	if (!unit->is_skeleton)
		return NULL;
	unit->is_skeleton = false;

	const char *name = split_name(&unit->die);

	if (!name ||
	    dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, NULL, &search.copy.id, NULL, NULL) != 0)
		return NULL;
	TRY_ALLOC(name = arena_string(&search.arena, name));
	TRY(try_packages(&search));
	TRY(try_files(&search, name));
	if (search.is_joined || state->has_missed_split)
		return NULL;
	state->has_missed_split = true;
	return notices_add(&debug->store->notices, NOTICE_MISSING_NAMES,
	                   "put its .dwo files, or its .dwp, beside it",
	                   "some debug information of %s is missing: %s%s", state->binary->name,
	                   search.failure ? pmukit_error_message(search.failure) : "there is no ",
	                   search.failure ? "" : name);
}
