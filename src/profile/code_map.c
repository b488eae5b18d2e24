#include "profile/code_map.h"

void code_map_free(struct code_map *map)
{
	vector_free(&map->regions);
	intern_table_free(&map->region_keys);
}

void code_spaces_set(struct code_spaces *spaces, const struct task_view *task)
{
	*spaces = (struct code_spaces){ .task = *task };
	spaces->ids[PERF_RECORD_MISC_USER] = address_space_id(task->user);
	spaces->ids[PERF_RECORD_MISC_KERNEL] = address_space_id(task->kernel);
}

static struct pmukit_error *intern_region(struct code_map *map, const struct mapping *mapping,
                                          uint8_t cpumode, bool holds_frames, uint32_t *id)
{
	/* The vDSO's address tells whether it is a 32-bit process's. */
	bool is_anywhere = mapping->binary &&
	                   (mapping->binary->kind == BINARY_FILE ||
	                    (mapping->binary->kind == BINARY_VDSO && mapping->end > BIT(32)));
	uint64_t key[] = { (uintptr_t)mapping->binary, mapping->file_offset,
		           mapping->end - mapping->start, is_anywhere ? UINT64_MAX : mapping->start,
		           (uint64_t)mapping->protection << 32 | holds_frames << 8 | cpumode };

	TRY(vector_reserve(&map->regions, map->regions.count + 1));
	TRY(intern_add(&map->region_keys, key, sizeof(key), id));
	if (*id < map->regions.count)
		return NULL;
	if (mapping->binary && !holds_frames)
		symbol_store_expect(map->symbols, mapping->binary);
	return vector_push(&map->regions, (struct code_region){ *mapping, cpumode, holds_frames });
}

struct pmukit_error *code_map_search(struct code_map *map, const struct code_spaces *spaces,
                                     uint8_t cpumode, uint64_t address, uint64_t time,
                                     struct code_address *code)
{
	uint64_t space = spaces->ids[cpumode], start, end;
	const struct mapping *mapping =
		address_space_find_range(task_space(&spaces->task, cpumode), address, &start, &end);

	if (!mapping) {
		uint32_t *region = &map->unmapped_plus_one[cpumode];

		if (!*region)
			TRY(intern_region(map, &(struct mapping){ 0 }, cpumode, false,
			                  &code->region));
		*region = *region ?: code->region + 1;
		*code = (struct code_address){ address, *region - 1 };
		return NULL;
	}
	if (binary_changes_over_time(mapping->binary)) {
		uint32_t frame;

		TRY(frame_in_mapping(map->frames, map->symbols, mapping, cpumode, address, time,
		                     &frame));
		code->address = frame;
		return intern_region(map, &(struct mapping){ .binary = mapping->binary }, cpumode,
		                     true, &code->region);
	}
	TRY(intern_region(map, mapping, cpumode, false, &code->region));

	uint64_t shift = map->regions.items[code->region].mapping.start - mapping->start;

	code->address = address + shift;
	*code_map_slot(map, space, address) =
		(struct recent_range){ space, start, end - start, shift, code->region };
	return NULL;
}

struct pmukit_error *code_map_frame(struct code_map *map, struct code_address code, bool remembers,
                                    uint32_t *frame)
{
	const struct code_region *region = &map->regions.items[code.region];

	*frame = code.address;
	if (region->holds_frames)
		return NULL;
	return (remembers ? frame_in_mapping : frame_look_up)(
		map->frames, map->symbols, region->mapping.binary ? &region->mapping : NULL,
		region->cpumode, code.address, UNKNOWN_TIME, frame);
}
