#include "catalog/layer.h"
#include "base/file.h"
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* More than any tree within the limits compiles to. */
#define MAX_LAYER_SIZE (1 << 30)

static const char *remedy(const struct layer *layer)
{
	return layer->is_import ? "delete it and run 'pmukit catalog import' again"
	                        : "build or install pmukit again";
}

struct pmukit_error *layer_damaged(const struct layer *layer)
{
	return error_new(PMUKIT_INVALID, "the catalog file %s is damaged; %s", layer->path,
	                 remedy(layer));
}

/* If the file has shrunk, zeros remain, which fail a checksum. */
static struct pmukit_error *read_into(int fd, char *bytes, size_t size, const char *path)
{
	for (ssize_t length = 1; size && length; bytes += length, size -= length)
		if ((length = TEMP_FAILURE_RETRY(read(fd, bytes, size))) < 0)
			return error_system(errno, "cannot read %s", path);
	return NULL;
}

/*
 * The installed file is mapped, as the program is, so that only the pages in use are read. An
 * import is read whole for its checksum anyway, and in a copy it cannot be cut or overwritten while
 * in use.
 */
static struct pmukit_error *map_file(struct layer *layer)
{
	AUTO_CLOSE int fd = -1;
	struct stat status;

	TRY(file_open_regular(layer->path, &fd));
	if (fstat(fd, &status) < 0)
		return error_system(errno, "cannot read %s", layer->path);
	if ((uint64_t)status.st_size < sizeof(struct stored_header) ||
	    status.st_size > MAX_LAYER_SIZE)
		return layer_damaged(layer);

	size_t size = (size_t)status.st_size;
	char *bytes = layer->is_import ? mmap(NULL, size, PROT_READ | PROT_WRITE,
	                                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0)
	                               : mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);

	if (bytes == MAP_FAILED)
		return error_system(errno, "cannot map %s", layer->path);
	layer->bytes = bytes;
	layer->size = size;
	return layer->is_import ? read_into(fd, bytes, size, layer->path) : NULL;
}

static bool index_is_sound(const struct layer *layer, const struct stored_header *header)
{
	size_t start = offsetof(struct stored_header, body_checksum);
	size_t end = le32toh(header->index_size);

	return le32toh(header->size) == layer->size && end >= sizeof(*header) &&
	       end <= layer->size && le32toh(header->strings) < layer->size &&
	       stored_checksum(layer->bytes + start, end - start) ==
	               le64toh(header->index_checksum) &&
	       layer->bytes[layer->size - 1] == '\0';
}

static const void *read_array(const struct layer *layer, struct stored_array array,
                              size_t item_size, size_t *count)
{
	*count = le32toh(array.count);
	return layer_array(layer, array.offset, (uint64_t)*count * item_size);
}

struct pmukit_error *layer_open(struct layer *layer)
{
	TRY(map_file(layer));

	const struct stored_header *header = (const void *)layer->bytes;

	if (memcmp(header->magic, LAYER_MAGIC, sizeof(header->magic)) != 0)
		return layer_damaged(layer);
	if (le32toh(header->version) != LAYER_VERSION)
		return error_new(PMUKIT_UNSUPPORTED,
		                 "the catalog file %s has format version %u, and this pmukit reads "
		                 "version %d; %s",
		                 layer->path, le32toh(header->version), LAYER_VERSION,
		                 remedy(layer));
	if (!index_is_sound(layer, header))
		return layer_damaged(layer);
	layer->strings = layer->bytes + le32toh(header->strings);
	layer->strings_size = layer->size - le32toh(header->strings);
	layer->source = layer_string(layer, header->source);
	layer->import_time = le64toh(header->import_time);
	layer->models =
		read_array(layer, header->models, sizeof(*layer->models), &layer->model_count);
	layer->rows = read_array(layer, header->rows, sizeof(*layer->rows), &layer->row_count);
	if (!layer->models || !layer->rows || layer->model_count > CATALOG_MAX_MODELS ||
	    layer->row_count > CATALOG_MAX_ROWS)
		return layer_damaged(layer);
	for (size_t i = 0; i < layer->row_count; i++)
		if (le32toh(layer->rows[i].model_index) >= layer->model_count)
			return layer_damaged(layer);
	return NULL;
}

void layer_close(struct layer *layer)
{
	if (layer->bytes)
		munmap((void *)layer->bytes, layer->size);
	layer->bytes = NULL;
}

struct pmukit_error *layer_verify_body(struct layer *layer)
{
	const struct stored_header *header = (const void *)layer->bytes;
	size_t start = le32toh(header->index_size);

	if (!layer->body_verified && stored_checksum(layer->bytes + start, layer->size - start) !=
	                                     le64toh(header->body_checksum))
		return layer_damaged(layer);
	layer->body_verified = true;
	return NULL;
}

struct pmukit_error *layer_part(const struct layer *layer, size_t index, struct model_part *part)
{
	const struct stored_model *model = &layer->models[index];

	part->layer = layer;
	part->index = index;
	part->events = read_array(layer, model->events, sizeof(*part->events), &part->event_count);
	part->slots = read_array(layer, model->slots, sizeof(uint32_t), &part->slot_count);
	part->metrics =
		read_array(layer, model->metrics, sizeof(*part->metrics), &part->metric_count);
	return part->events && part->slots && part->metrics ? NULL : layer_damaged(layer);
}
