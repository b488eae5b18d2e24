/*
 * A recording that is a folder. Its `data` is an ordinary one. `perf record --kcore` adds the
 * kernel's symbols, and --threads puts each ring buffer's records in a file data.N, with no header.
 */
#include "base/file.h"
#include "base/scan.h"
#include "perfdata/state.h"
#include <sys/stat.h>

/* Sets `path` to NULL unless it is a regular file: a FIFO might never answer. */
static struct pmukit_error *find_file(struct recording *recording, const char *folder,
                                      const char *name, const char **path, uint64_t *total_size)
{
	struct stat status;

	TRY_ALLOC(*path = arena_printf(&recording->arena, "%s/%s", folder, name));
	if (stat(*path, &status) || !S_ISREG(status.st_mode))
		*path = NULL;
	else
		*total_size += status.st_size;
	return NULL;
}

struct pmukit_error *find_files(struct recording *recording, const char *path)
{
	struct recording_header *header = &recording->header;
	AUTO_VECTOR struct string_vector names = { 0 };
	uint64_t other_size = 0;

	TRY_ALLOC(header->given_path = arena_string(&recording->arena, path));
	if (*path && strcmp(path, "-") != 0)
		TRY(find_file(recording, path, "data", &header->path, &other_size));
	if (!header->path) {
		header->path = header->given_path;
		return NULL;
	}
	TRY(find_file(recording, path, "kcore_dir/kallsyms", &header->kallsyms, &other_size));
	TRY(folder_list(path, &recording->arena, &names));
	vector_for_each(name, &names) {
		const char *number = skip_prefix(*name, "data."), *part;

		if (!number || !ascii_is_digit(*number) || number[strspn(number, "0123456789")])
			continue;
		TRY(find_file(recording, path, *name, &part, &header->file_size));
		if (!part)
			return error_new(PMUKIT_INVALID, "%s/%s is not a regular file", path,
			                 *name);
		TRY(vector_push(&header->parts, part));
	}
	return NULL;
}

struct pmukit_error *open_next_part(struct recording *recording)
{
	recording->earlier_bytes += recording->input.size;
	recording->at_end = recording->is_cut = recording->is_unfinished = false;
	inflater_restart(&recording->inflater);
	input_close(&recording->input);
	return input_open(&recording->input,
	                  recording->header.parts.items[recording->parts_opened++]);
}
