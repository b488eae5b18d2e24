/* Reading a tree's files, within its limits. */
#include "base/file.h"
#include "base/scan.h"
#include "catalog/entry.h"
#include <string.h>

/* json-c takes most of a kilobyte for the two bytes of "{}", so these are counted before it starts.
 */
#define MAX_JSON_BRACKETS 300000
#define MAX_JSON_COMMAS 2000000

DEFINE_AUTO_POINTER(json_tokener_free, struct json_tokener)

struct pmukit_error *tree_count_bytes(struct tree *tree, const char *path, size_t count)
{
	tree->byte_count += count;
	if (tree->byte_count <= MAX_TREE_SIZE)
		return NULL;
	return error_new(PMUKIT_LIMIT, "%s: the tree is larger than the limit of %zu MiB", path,
	                 MAX_TREE_SIZE >> 20);
}

struct pmukit_error *tree_read_text(struct tree *tree, const char *path, struct text *contents)
{
	TRY(file_read(path, MAX_TREE_FILE_SIZE, contents));
	TRY(tree_count_bytes(tree, path, contents->length));
	if (strlen(text_string(contents)) != contents->length)
		return error_new(PMUKIT_INVALID,
		                 "%s holds NUL bytes, as UTF-16 text does; save it as UTF-8", path);
	if (contents->length)
		memset(contents->data, ' ', byte_order_mark_length(contents->data));
	return NULL;
}

static size_t line_at(const char *text, size_t offset)
{
	size_t line = 1;

	for (size_t i = 0; i < offset && text[i]; i++)
		line += text[i] == '\n';
	return line;
}

static struct pmukit_error *check_before_parsing(const char *path, const char *text)
{
	size_t brackets = 0, commas = 0;

	for (const char *at = text; (at = strpbrk(at, "{[,\\")); at++) {
		brackets += *at == '{' || *at == '[';
		commas += *at == ',';
		/* json-c would end a key there, and its callers a value. */
		if (skip_prefix(at, "\\u0000"))
			return error_new(PMUKIT_INVALID,
			                 "%s: line %zu: a string holds a NUL (\\u0000)", path,
			                 line_at(text, at - text));
		at += at[0] == '\\' && at[1] == '\\';
	}
	if (brackets <= MAX_JSON_BRACKETS && commas <= MAX_JSON_COMMAS)
		return NULL;
	return error_new(PMUKIT_LIMIT,
	                 "%s has more than the limit of %d opening brackets or %d commas", path,
	                 MAX_JSON_BRACKETS, MAX_JSON_COMMAS);
}

struct pmukit_error *tree_read_json(struct tree *tree, const char *path, struct json_object **root)
{
	AUTO_TEXT struct text contents = { 0 };
	AUTO_POINTER(json_tokener_free) struct json_tokener *tokener = json_tokener_new();

	TRY_ALLOC(tokener);
	TRY(tree_read_text(tree, path, &contents));
	TRY(check_before_parsing(path, text_string(&contents)));

	const char *text = text_string(&contents);
	AUTO_POINTER(json_object_put)
	struct json_object *parsed = json_tokener_parse_ex(tokener, text, (int)contents.length + 1);
	enum json_tokener_error fault = json_tokener_get_error(tokener);
	size_t end = json_tokener_get_parse_end(tokener);

	if (fault != json_tokener_success)
		return error_new(PMUKIT_INVALID, "%s: line %zu: invalid JSON: %s", path,
		                 line_at(text, end), json_tokener_error_desc(fault));
	if (end < contents.length)
		return error_new(PMUKIT_INVALID, "%s: line %zu: invalid JSON: text after its end",
		                 path, line_at(text, end));
	if (!json_object_is_type(parsed, json_type_array) &&
	    !json_object_is_type(parsed, json_type_object))
		return error_new(PMUKIT_INVALID, "%s: expected an array of entries", path);
	*root = TAKE(parsed);
	return NULL;
}

struct pmukit_error *tree_entries(struct tree *tree, const char *path, struct json_object *root,
                                  const char *key, struct json_object **array)
{
	*array = json_object_is_type(root, json_type_array) ? root
	                                                    : json_object_object_get(root, key);
	if (!json_object_is_type(*array, json_type_array))
		return error_new(PMUKIT_INVALID,
		                 "%s: expected an array of entries, alone or under \"%s\"", path,
		                 key);
	tree->entry_count += json_object_array_length(*array);
	if (tree->entry_count > MAX_TREE_ENTRIES)
		return error_new(PMUKIT_LIMIT, "%s: the tree has more than the limit of %d entries",
		                 path, MAX_TREE_ENTRIES);
	return NULL;
}
