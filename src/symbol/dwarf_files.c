/*
 * Opens DWARF and the files that it refers to. Left to itself, libdw opens any path that it finds
 * there, waits on a FIFO, and takes a file of another build.
 */
#include "base/scan.h"
#include "symbol/build_id.h"
#include "symbol/dwarf_state.h"
#include "symbol/search.h"
#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <libgen.h>

#define SHARED_LINK "gnu_debugaltlink"

void dwarf_file_close(struct dwarf_file *file)
{
	dwarf_end(TAKE(file->dwarf));
	elf_file_close(&file->file);
}

/* Not their relocations, which a kernel has by the hundred megabytes, nor tables of offsets. */
static bool may_hold_strings(const char *name)
{
	return strstr(name, "debug_") && !skip_prefix(name, ".rel") &&
	       !strstr(name, "_str_offsets") &&
	       (strstr(name, "_str") || strstr(name, "_info") || strstr(name, "_types"));
}

/* Before version 0.189, libdw gives out a string that runs past the end of its section. */
static struct pmukit_error *end_strings(struct arena *arena, Elf *elf)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
		if (!may_hold_strings(elf_section_name(elf, &header)))
			continue;

		Elf_Data *views[] = { elf_getdata(section, NULL), elf_rawdata(section, NULL) };

		array_for_each(view, views) {
			Elf_Data *data = *view;

			if (data && data->d_buf && data->d_size &&
			    ((const char *)data->d_buf)[data->d_size - 1])
				TRY_ALLOC(data->d_buf = arena_substring(arena, data->d_buf,
				                                        data->d_size));
		}
	}
	return NULL;
}

/* So that libdw does not follow it. Returns whether there was one. */
static bool hide_shared_link(Elf *elf)
{
	bool has_link = false;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
		if (!strstr(elf_section_name(elf, &header), SHARED_LINK))
			continue;
		header.sh_type = SHT_NOBITS;
		gelf_update_shdr(section, &header);
		has_link = true;
	}
	return has_link;
}

static struct pmukit_error *begin_dwarf(struct debug_info *debug, struct dwarf_file *file)
{
	hide_shared_link(file->file.elf);
	file->dwarf = dwarf_begin_elf(file->file.elf, DWARF_C_READ, NULL);

	struct pmukit_error *error =
		file->dwarf ? end_strings(&debug->arena, file->file.elf) : NULL;

	elf_file_detach(&file->file);
	return error;
}

/* The folder that libdw takes relative paths from. NULL for want of memory. */
static const char *folder_of(struct arena *arena, const char *path)
{
	char *copy = arena_string(arena, path);

	return copy ? dirname(copy) : NULL;
}

static bool open_if_same_build(const char *path, const struct build_id *wanted,
                               struct elf_file *file)
{
	AUTO_POINTER(pmukit_error_free) struct pmukit_error *error = elf_file_open(path, file);
	struct build_id id = { 0 };

	if (!error)
		elf_find_build_id(file->elf, &id);
	if (id.size && build_id_equal(&id, wanted))
		return true;
	elf_file_close(file);
	return false;
}

/* dwz moves what several binaries have in common to one file. `link` is its path and build id. */
static struct pmukit_error *open_shared(struct debug_info *debug, struct binary_debug *state,
                                        const Elf_Data *link)
{
	const char *name = link->d_buf, *root = debug->store->options.symfs;
	size_t name_size = strnlen(name, link->d_size) + 1;
	struct build_id id = { 0 };
	char digits[BUILD_ID_TEXT_SIZE];
	AUTO_ARENA struct arena arena = { 0 };

	if (name_size >= link->d_size)
		return NULL;
	id.size = MIN(link->d_size - name_size, MAX_BUILD_ID);
	memcpy(id.bytes, name + name_size, id.size);
	build_id_format(&id, digits);

	const char *folder = folder_of(&arena, state->real_path);

	TRY_ALLOC(folder);

	const char *paths[] = {
		arena_printf(&arena, "%s/%s", *name == '/' ? root : folder, name),
		arena_printf(&arena, "%s" DEBUG_ROOT "/.build-id/%.2s/%s.debug", root, digits,
		             digits + 2),
		arena_printf(&arena, DEBUG_ROOT "/.build-id/%.2s/%s.debug", digits, digits + 2),
	};

	array_for_each(path, paths) {
		TRY_ALLOC(*path);
		if (open_if_same_build(*path, &id, &state->shared.file))
			return begin_dwarf(debug, &state->shared);
	}
	return notices_add(
		&debug->store->notices, NOTICE_MISSING_NAMES, NULL,
		"some debug information of %s is missing: no file %s has the build id %s",
		state->binary->name, name, digits);
}

struct pmukit_error *binary_debug_open_dwarf(struct debug_info *debug, struct binary_debug *state)
{
	struct elf_file *file = &state->own.file;
	GElf_Shdr section;
	GElf_Ehdr header;

	if (state->has_tried_dwarf)
		return NULL;
	state->has_tried_dwarf = true;
	TRY(binary_open(debug->store, state->binary, PART_DWARF, file));
	/* A kernel module's DWARF is not yet relocated, so it would give wrong answers. */
	if (!gelf_getehdr(file->elf, &header) || header.e_type == ET_REL) {
		elf_file_close(file);
		return NULL;
	}

	const Elf_Data *link =
		elf_section_data(elf_section_named(file->elf, "." SHARED_LINK, &section));
	AUTO_FREE char *real_path = realpath(state->binary->contents->found.dwarf, NULL);

	TRY_ALLOC(state->real_path = arena_string(&debug->arena, real_path ?: ""));
	TRY(begin_dwarf(debug, &state->own));
	if (!state->own.dwarf || !link)
		return NULL;
	TRY(open_shared(debug, state, link));
	dwarf_setalt(state->own.dwarf, state->shared.dwarf);
	return NULL;
}

/* A missing file is no obstacle, since libdw finds that out for itself. */
static struct pmukit_error *check_split_file(const char *path)
{
	AUTO_ELF_FILE struct elf_file file = { 0 };

	TRY_ALLOC(path);
	if (access(path, F_OK) < 0)
		return NULL;
	TRY(elf_file_open(path, &file));
	return hide_shared_link(file.elf)
	               ? error_new(PMUKIT_INVALID, "%s refers to yet another file", path)
	               : NULL;
}

/* libdw cannot be given the file, so every place where it will look is checked first. */
static struct pmukit_error *check_split_places(const struct binary_debug *state,
                                               Dwarf_Die *skeleton)
{
	AUTO_ARENA struct arena arena = { 0 };
	Dwarf_Attribute attribute;
	const char *name =
		dwarf_formstring(dwarf_attr(skeleton, DW_AT_dwo_name, &attribute)
	                                 ?: dwarf_attr(skeleton, DW_AT_GNU_dwo_name, &attribute));
	const char *built_in = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute));
	const char *folder = folder_of(&arena, state->real_path);

	TRY_ALLOC(folder);
	TRY(check_split_file(arena_printf(&arena, "%s.dwp", state->real_path)));
	if (!name || *name == '/')
		return name ? check_split_file(name) : NULL;
	TRY(check_split_file(arena_printf(&arena, "%s/%s", folder, name)));
	if (!built_in)
		return NULL;
	return check_split_file(
		arena_printf(&arena, "%s/%s/%s", *built_in == '/' ? "" : folder, built_in, name));
}

struct pmukit_error *unit_find_contents(struct debug_info *debug, struct binary_debug *state,
                                        struct compile_unit *unit)
{
	Dwarf_Die split;

	if (!unit->is_skeleton)
		return NULL;
	unit->is_skeleton = false;

	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error = check_split_places(state, &unit->die);

	if (error)
		return notices_add(&debug->store->notices, NOTICE_MISSING_NAMES, NULL,
		                   "some debug information of %s is missing: %s",
		                   state->binary->name, pmukit_error_message(error));
	if (dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) != 0 ||
	    !split.addr)
		return NULL;
	unit->contents = split;
	return end_strings(&debug->arena, dwarf_getelf(dwarf_cu_getdwarf(split.cu)));
}
