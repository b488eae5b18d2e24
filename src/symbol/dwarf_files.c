/*
 * Opens DWARF and the file that it shares with others. Left to itself, libdw opens any path that it
 * finds there, waits on a FIFO, and takes a file of another build.
 */
#include "base/scan.h"
#include "symbol/build_id.h"
#include "symbol/debuginfod.h"
#include "symbol/dwarf_state.h"
#include "symbol/search.h"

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

struct pmukit_error *dwarf_end_strings(struct arena *arena, Elf *elf)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
		if (!may_hold_strings(elf_section_name(elf, &header)))
			continue;

		const Elf_Data *data = elf_getdata(section, NULL);

		if (!data || !data->d_buf || !data->d_size ||
		    !((const char *)data->d_buf)[data->d_size - 1])
			continue;

		char *ended = arena_substring(arena, data->d_buf, data->d_size);

		TRY_ALLOC(ended);
		elf_replace_contents(section, ended, data->d_size);
	}
	return NULL;
}

static void hide_sections(Elf *elf, const char *name_part)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
		if (!strstr(elf_section_name(elf, &header), name_part))
			continue;
		header.sh_type = SHT_NOBITS;
		gelf_update_shdr(section, &header);
	}
}

static struct pmukit_error *begin_dwarf(struct debug_info *debug, const struct binary *binary,
                                        struct dwarf_file *file, const char *path)
{
	/* libdw would follow the first, and read the others whole, which nothing here uses. */
	static const char *const hidden[] = { SHARED_LINK, "debug_mac", "debug_pub",
		                              "debug_gnu_pub" };

	array_for_each(name, hidden)
		hide_sections(file->file.elf, *name);

	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *damage = elf_file_unpack_dwarf(&file->file, path);

	if (damage && pmukit_error_cause(damage) == PMUKIT_NO_MEMORY)
		return TAKE(damage);
	if (!damage)
		file->dwarf = dwarf_begin_elf(file->file.elf, DWARF_C_READ, NULL);
	if (file->dwarf)
		TRY(dwarf_end_strings(&debug->arena, file->file.elf));
	elf_file_detach(&file->file);
	return damage ? notices_add(&debug->store->notices, NOTICE_MISSING_NAMES, NULL,
	                            "some debug information of %s is missing: %s", binary->name,
	                            pmukit_error_message(damage))
	              : NULL;
}

/* The file into which dwz moved what several binaries have in common. */
struct shared_link {
	const char *name; /* NULL if there is none. */
	struct build_id id;
};

/* GNU's link has a path and a build id. DWARF 5 has a checksum instead, in both files. */
static struct shared_link read_link(Elf *elf, bool of_shared_file)
{
	Elf_Scn *standard = elf_section_named(elf, ".debug_sup", &(GElf_Shdr){ 0 });
	const Elf_Data *data = elf_section_data(
		standard ?: elf_section_named(elf, "." SHARED_LINK, &(GElf_Shdr){ 0 }));
	struct cursor fields = cursor_over(data ? data->d_buf : "", data ? data->d_size : 0, false);
	struct shared_link link = { 0 };

	cursor_take(&fields, standard ? sizeof(uint16_t) : 0); /* The version. */
	if ((standard && cursor_byte(&fields)) != of_shared_file)
		return link;
	link.name = cursor_string(&fields);
	if (standard)
		cursor_varint(&fields);
	link.id.size = MIN(cursor_left(&fields), MAX_BUILD_ID);
	memcpy(link.id.bytes, fields.at, link.id.size);
	return link.id.size ? link : (struct shared_link){ 0 };
}

static bool open_if_same_build(const char *path, const struct build_id *wanted,
                               struct elf_file *file)
{
	AUTO_POINTER(pmukit_error_free) struct pmukit_error *error = elf_file_open(path, file);
	struct build_id id = { 0 };

	if (!error)
		elf_find_build_id(file->elf, &id);
	if (!error && !id.size)
		id = read_link(file->elf, true).id;
	if (id.size && build_id_equal(&id, wanted))
		return true;
	elf_file_close(file);
	return false;
}

static struct pmukit_error *open_shared(struct debug_info *debug, struct binary_debug *state,
                                        const struct shared_link *link)
{
	const char *name = link->name, *root = debug->store->options.symfs, *fetched;
	const char *own = state->real_path, *recorded = state->binary->path;
	char digits[BUILD_ID_TEXT_SIZE];
	AUTO_ARENA struct arena arena = { 0 };

	build_id_format(&link->id, digits);

	/* What was read may be a copy in a cache, where a relative path leads nowhere. */
	const char *paths[] = {
		*name == '/'
			? arena_printf(&arena, "%s%s", root, name)
			: arena_printf(&arena, "%.*s%s", (int)(basename(own) - own), own, name),
		arena_printf(&arena, "%s%.*s%s", root, (int)(basename(recorded) - recorded),
		             recorded, name),
		arena_printf(&arena, "%s" DEBUG_ROOT "/.build-id/%.2s/%s.debug", root, digits,
		             digits + 2),
		arena_printf(&arena, DEBUG_ROOT "/.build-id/%.2s/%s.debug", digits, digits + 2),
	};

	array_for_each(path, paths) {
		TRY_ALLOC(*path);
		if (open_if_same_build(*path, &link->id, &state->shared.file))
			return begin_dwarf(debug, state->binary, &state->shared, *path);
	}
	TRY(debuginfod_fetch(debug->store,
	                     (struct fetch){ FETCH_DEBUG_FILE, &link->id, basename(name) },
	                     &fetched));
	if (fetched && open_if_same_build(fetched, &link->id, &state->shared.file))
		return begin_dwarf(debug, state->binary, &state->shared, fetched);
	return notices_add(
		&debug->store->notices, NOTICE_MISSING_NAMES, NULL,
		"some debug information of %s is missing: no file %s has the build id %s",
		state->binary->name, name, digits);
}

struct pmukit_error *binary_debug_open_dwarf(struct debug_info *debug, struct binary_debug *state)
{
	struct elf_file *file = &state->own.file;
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

	const char *path = state->binary->contents->found.dwarf;
	struct shared_link link = read_link(file->elf, false);
	AUTO_FREE char *real_path = realpath(path, NULL);

	TRY_ALLOC(state->real_path = arena_string(&debug->arena, real_path ?: ""));
	TRY(begin_dwarf(debug, state->binary, &state->own, path));
	if (!state->own.dwarf || !link.name)
		return NULL;
	TRY(open_shared(debug, state, &link));
	dwarf_setalt(state->own.dwarf, state->shared.dwarf);
	return NULL;
}
