#include "symbol/source_text.h"

#include "base/file.h"
#include "base/scan.h"
#include "symbol/debuginfod.h"
#include "symbol/named_file.h"
#include "symbol/store.h"

#define LARGEST_SOURCE (64 << 20)

void source_texts_free(struct source_texts *texts)
{
	vector_for_each(file, &texts->files) {
		text_free(&file->contents);
		vector_free(&file->lines);
	}
	vector_free(&texts->files);
	intern_table_free(&texts->keys);
}

static struct pmukit_error *read_lines(const char *path, struct source_file *file)
{
	AUTO_CLOSE int fd = -1;
	struct stat status;

	TRY(named_file_open(path, &fd, &status));
	TRY(file_read(path, LARGEST_SOURCE, &file->contents));
	if (!file->contents.length)
		return NULL;
	for (char *rest = file->contents.data + byte_order_mark_length(file->contents.data);
	     rest;) {
		char *line = strsep(&rest, "\n");

		*strchrnul(line, '\r') = '\0';
		TRY(vector_push(&file->lines, line));
	}
	return NULL;
}

static bool was_edited_since(const struct stat *source, const char *built)
{
	struct stat status;

	return built && stat(built, &status) == 0 && source->st_mtime > status.st_mtime;
}

static struct pmukit_error *read_source(struct symbol_store *store, const struct binary *binary,
                                        const char *name, struct source_file *file)
{
	const struct found_files *found = &binary->contents->found;
	const char *path = arena_printf(&store->arena, "%s%s", store->options.symfs, name),
		   *fetched;
	struct stat status;

	TRY_ALLOC(path);
	if (access(path, F_OK) < 0)
		path = name;

	bool is_here = stat(path, &status) == 0;

	if (is_here && !was_edited_since(&status, found->loaded))
		return read_lines(path, file);
	TRY(debuginfod_fetch(store, (struct fetch){ FETCH_SOURCE, &found->build_id, name },
	                     &fetched));
	if (is_here && !fetched)
		TRY(notices_add(&store->notices, NOTICE_DOUBTFUL_NAMES, NULL,
		                "source text may be wrong: %s was changed after %s was built", path,
		                binary->name));
	return read_lines(fetched ?: path, file);
}

struct pmukit_error *source_texts_line(struct source_texts *texts, struct symbol_store *store,
                                       const struct binary *binary,
                                       const struct source_frame *source, const char **line)
{
	AUTO_TEXT struct text key = { 0 };
	uint32_t id;

	*line = NULL;
	if (!source->file)
		return NULL;
	text_add_bytes(&key, &binary->id, sizeof(binary->id));
	text_add(&key, source->file);
	TRY(text_check(&key));
	TRY(intern_add(&texts->keys, key.data, key.length, &id));
	if (id == texts->files.count) {
		TRY(vector_push(&texts->files, (struct source_file){ 0 }));

		AUTO_POINTER(pmukit_error_free)
		struct pmukit_error *error =
			read_source(store, binary, source->file, vector_last(&texts->files));

		if (error)
			TRY(notices_add(texts->missing ?: &store->notices, NOTICE_MISSING_NAMES,
			                "put it under --symfs, or set DEBUGINFOD_URLS",
			                "no source text: %s", pmukit_error_message(error)));
	}
	if (source->line - 1 < texts->files.items[id].lines.count)
		*line = texts->files.items[id].lines.items[source->line - 1];
	return NULL;
}
