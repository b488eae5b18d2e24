#include "script/addresses.h"
#include "output/padded.h"
#include <sys/mman.h>

#define ADDRESS_WIDTH 16
#define USUAL_SPAN ((uint64_t)1 << 22)
#define HUGE_PAGE ((size_t)2 << 20)
#define FEWEST_SLOT_BITS 12
/* Past this the texts are forgotten, so that a recording without end needs no more memory. */
#define LARGEST_POOL ((size_t)64 << 20)

#define STYLE_BITS 8
_Static_assert(SCRIPT_NAME_FIELDS == 0xf000, "with an enum address_style they fill one byte");

struct text_slot {
	uint64_t shown;
	uint32_t tag; /* The binary and the style; 0 in an empty slot. */
	uint32_t position;
};

static void forget_texts(struct address_texts *texts)
{
	free(TAKE(texts->slots));
	texts->count = texts->slot_bits = 0;
	text_free(&texts->pool);
}

void address_texts_free(struct address_texts *texts)
{
	vector_free(&texts->functions);
	vector_free(&texts->awaited);
	text_free(&texts->unmapped);
	forget_texts(texts);
}

uint8_t cpumode_of_address(const struct task_view *task, uint64_t address)
{
	return task_find(task, PERF_RECORD_MISC_USER, address) ? PERF_RECORD_MISC_USER
	                                                       : PERF_RECORD_MISC_KERNEL;
}

static uint64_t bias_of(const struct mapping *mapping)
{
	bool is_file = mapping->binary->kind == BINARY_FILE || mapping->binary->kind == BINARY_VDSO;

	return is_file ? mapping->file_offset - mapping->start : 0;
}

static struct pmukit_error *locate(struct symbol_store *store, const struct mapping *mapping,
                                   uint64_t address, uint64_t time, bool is_return,
                                   struct named_address *named, const char **name)
{
	bool steps_back = is_return && address > mapping->start;
	struct location location;

	TRY(locate_code_at(store, mapping, address - steps_back, time, &location));
	/* No call comes before a signal's trampoline, or the start of a new thread. */
	if (steps_back && (!location.symbol || location.symbol->size == 1)) {
		steps_back = false;
		TRY(locate_code_at(store, mapping, address, time, &location));
	}
	named->shown += bias_of(mapping);
	named->binary = mapping->binary;
	named->binary_address = location.address;
	named->has_symbol = location.symbol && !location.symbol->is_unnamed;
	if (named->has_symbol) {
		named->symbol_offset = location.address + steps_back - location.symbol->start;
		*name = symbol_name(store, location.symbol);
	}
	return NULL;
}

static struct pmukit_error *name_address(struct address_texts *texts, const struct mapping *mapping,
                                         uint64_t address, uint64_t time, uint32_t style,
                                         struct named_address *named)
{
	struct source_frame_vector *functions = &texts->functions;
	const char *name = NULL;

	*named = (struct named_address){ .shown = address };
	functions->count = 0;
	if (mapping)
		TRY(locate(texts->analysis->symbols, mapping, address, time,
		           style & ADDRESS_IS_RETURN, named, &name));

	bool with_inlined = style & ADDRESS_WITH_INLINED && named->has_symbol;

	if (mapping && (with_inlined || style & SCRIPT_SOURCE_LINE))
		TRY(debug_source_frames(texts->analysis->debug, mapping->binary,
		                        named->binary_address, functions));
	if (!functions->count)
		TRY(vector_push(functions, (struct source_frame){ 0 }));
	named->functions = functions->items;
	named->function_count = with_inlined ? functions->count : 1;
	functions->items[named->function_count - 1].function = name;
	return NULL;
}

struct pmukit_error *script_name_address(struct address_texts *texts, const struct task_view *task,
                                         uint8_t cpumode, uint64_t address, uint32_t style,
                                         struct named_address *named)
{
	return name_address(texts, task_find(task, cpumode, address), address, task->time, style,
	                    named);
}

static void add_source_line(struct text *out, const struct named_address *named,
                            const struct source_frame *source, uint32_t style)
{
	text_add(out, "\n  ");
	if (source->file) {
		text_add_name(
			out, style & MANNER_WHOLE_PATHS ? source->file : basename(source->file), 0);
		text_add_char(out, ':');
		text_add_decimal(out, source->line, 0, ' ');
	} else {
		text_add_name(out, named->binary->name, 0);
		text_add_char(out, '[');
		text_add_hex(out, named->binary_address, 0, ' ');
		text_add_char(out, ']');
	}
}

static void add_name_or_unknown(struct text *out, const char *name)
{
	if (name)
		text_add_name(out, name, 0);
	else
		text_add(out, "[unknown]");
}

static void start_frame(struct text *out, uint64_t address)
{
	text_add_char(out, '\t');
	text_add_hex(out, address, ADDRESS_WIDTH, ' ');
}

static void add_function(struct text *out, const struct named_address *named,
                         const struct source_frame *source, uint32_t style)
{
	bool is_inlined = source < named->functions + named->function_count - 1;
	bool is_spaced = !(style & ADDRESS_OF_BRANCH);

	if (style & ADDRESS_OF_FRAME)
		start_frame(out, named->shown);
	if (style & SCRIPT_SYMBOL) {
		if (is_spaced)
			text_add_char(out, ' ');
		add_name_or_unknown(out, source->function);
		if (named->has_symbol && style & SCRIPT_SYMBOL_OFFSET) {
			text_add(out, "+0x");
			text_add_hex(out, named->symbol_offset, 0, ' ');
		}
	}
	if (style & SCRIPT_BINARY && !is_inlined) {
		if (is_spaced || style & MANNER_LIKE_PERF)
			text_add_char(out, ' ');
		text_add_char(out, '(');
		add_name_or_unknown(out, named->binary ? named->binary->path : NULL);
		if (style & MANNER_BINARY_OFFSETS && named->binary &&
		    named->binary->kind == BINARY_FILE) {
			text_add(out, "+0x");
			text_add_hex(out, named->shown, 0, ' ');
		}
		text_add_char(out, ')');
	}
	if (style & SCRIPT_SOURCE_LINE && named->binary)
		add_source_line(out, named, source, style);
	if (is_inlined)
		text_add(out, " (inlined)");
	if (style & ADDRESS_OF_FRAME)
		text_add_char(out, '\n');
}

/* Without frame pointers, stacks are full of unmapped numbers that never come again. */
static struct pmukit_error *add_unmapped(struct text *out, struct address_texts *texts,
                                         uint64_t address, uint32_t style)
{
	static const struct source_frame unknown = { 0 };
	static const struct named_address nothing = { .functions = &unknown, .function_count = 1 };
	uint32_t rest_style = style & (SCRIPT_NAME_FIELDS | ADDRESS_OF_BRANCH);
	struct text *rest = &texts->unmapped;

	if (rest_style != texts->unmapped_style) {
		texts->unmapped_style = rest_style;
		text_truncate(rest, 0);
		add_function(rest, &nothing, &unknown, rest_style | texts->manner);
	}
	if (style & ADDRESS_OF_FRAME)
		start_frame(out, address);
	text_add_bytes(out, rest->data, rest->length);
	if (style & ADDRESS_OF_FRAME)
		text_add_char(out, '\n');
	return text_check(rest);
}

static struct pmukit_error *add_new_text(struct text *out, struct address_texts *texts,
                                         const struct mapping *mapping, uint64_t address,
                                         uint64_t time, uint32_t style)
{
	struct named_address named;

	TRY(name_address(texts, mapping, address, time, style, &named));
	for (size_t i = 0; i < named.function_count; i++)
		add_function(out, &named, &named.functions[i], style | texts->manner);
	return text_check(out);
}

static size_t first_slot(const struct address_texts *texts, uint64_t shown, uint32_t tag)
{
	return (shown ^ (uint64_t)tag << 32) * HASH_MULTIPLIER >> (64 - texts->slot_bits);
}

/* The key's slot, or the empty one where it belongs. */
static struct text_slot *probe(const struct address_texts *texts, uint64_t shown, uint32_t tag)
{
	for (size_t i = first_slot(texts, shown, tag);; i++) {
		struct text_slot *slot = &texts->slots[i & (BIT(texts->slot_bits) - 1)];

		if ((slot->shown == shown && slot->tag == tag) || !slot->tag)
			return slot;
	}
}

static struct pmukit_error *double_slots(struct address_texts *texts)
{
	struct address_texts grown = { .slot_bits = MAX(texts->slot_bits + 1, FEWEST_SLOT_BITS) };
	size_t size = sizeof(*grown.slots) << grown.slot_bits;

	TRY_ALLOC(grown.slots = aligned_alloc(MIN(size, HUGE_PAGE), size));
	/* Otherwise nearly every look-up misses the TLB, which a prefetch has to wait for. */
	if (size >= HUGE_PAGE)
		madvise(grown.slots, size, MADV_HUGEPAGE);
	memset(grown.slots, 0, size);
	for (size_t i = 0; texts->slots && i < BIT(texts->slot_bits); i++)
		if (texts->slots[i].tag)
			*probe(&grown, texts->slots[i].shown, texts->slots[i].tag) =
				texts->slots[i];
	free(texts->slots);
	texts->slots = grown.slots;
	texts->slot_bits = grown.slot_bits;
	return NULL;
}

static struct pmukit_error *make_text(struct address_texts *texts,
                                      const struct awaited_text *wanted, struct text_slot *slot)
{
	struct text *pool = &texts->pool;
	size_t position = pool->length;
	uint32_t length = 0;

	text_add_bytes(pool, &length, sizeof(length));
	TRY(add_new_text(pool, texts, &wanted->mapping, wanted->address, wanted->time,
	                 wanted->style));
	TRY_ALLOC(pool->length <= UINT32_MAX);
	length = (uint32_t)(pool->length - position - sizeof(length));
	memcpy(pool->data + position, &length, sizeof(length));
	*slot = (struct text_slot){ wanted->shown, wanted->tag, (uint32_t)position };
	texts->count++;
	return NULL;
}

static struct pmukit_error *find_texts(struct address_texts *texts)
{
	if (texts->pool.length > LARGEST_POOL)
		forget_texts(texts);
	while (texts->count + texts->awaited.count >= BIT(texts->slot_bits) / 8 * 5)
		TRY(double_slots(texts));
	vector_for_each(wanted, &texts->awaited) {
		struct text_slot *slot = probe(texts, wanted->shown, wanted->tag);

		if (!slot->tag)
			TRY(make_text(texts, wanted, slot));
		wanted->position = slot->position;
		__builtin_prefetch(texts->pool.data + slot->position);
		__builtin_prefetch(
			(void *)((uintptr_t)texts->pool.data + slot->position + CACHE_LINE));
	}
	return NULL;
}

static size_t length_of(const struct address_texts *texts, const struct awaited_text *wanted)
{
	uint32_t length;

	memcpy(&length, texts->pool.data + wanted->position, sizeof(length));
	return length;
}

/* Processes share a frame's text, so the address goes in afterwards. Only its lines have a tab. */
static void put_address_in(char *text, size_t length, uint64_t address)
{
	for (char *end = text + length; (text = memchr(text, '\t', end - text)); text++) {
		uint64_t rest = address;

		for (size_t i = ADDRESS_WIDTH; i; i--, rest >>= 4)
			text[i] = (char)(rest || i == ADDRESS_WIDTH ? "0123456789abcdef"[rest & 15]
			                                            : ' ');
	}
}

struct pmukit_error *address_texts_insert(struct address_texts *texts, struct text *out)
{
	size_t added = 0, end = out->length;

	if (!texts->awaited.count)
		return NULL;
	TRY(find_texts(texts));
	vector_for_each(wanted, &texts->awaited)
		added += length_of(texts, wanted);
	TRY_ALLOC(text_reserve(out, added));
	out->length += added;
	out->data[out->length] = '\0';

	char *data = out->data;

	/* From the end, so that each byte moves once. */
	for (size_t i = texts->awaited.count; i--;) {
		const struct awaited_text *wanted = &texts->awaited.items[i];
		size_t length = length_of(texts, wanted);

		if (end > wanted->place)
			memmove(data + wanted->place + added, data + wanted->place,
			        end - wanted->place);
		end = wanted->place;
		added -= length;
		memcpy(data + end + added, texts->pool.data + wanted->position + sizeof(uint32_t),
		       length);
		if (texts->manner & MANNER_LIKE_PERF && wanted->style & ADDRESS_OF_FRAME &&
		    wanted->shown != wanted->address)
			put_address_in(data + end + added, length, wanted->address);
	}
	texts->awaited.count = 0;
	return NULL;
}

void address_texts_truncate(struct address_texts *texts, struct text *out, size_t length)
{
	while (texts->awaited.count && vector_last(&texts->awaited)->place >= length)
		texts->awaited.count--;
	text_truncate(out, length);
}

/* NULL if nothing is mapped there. */
static const struct mapped_span *find_span(struct address_texts *texts,
                                           const struct task_view *task, uint8_t cpumode,
                                           uint64_t address)
{
	const struct address_space *space = task_space(task, cpumode);
	uint64_t id = address_space_id(space), start, end;
	uint64_t hash = (address / USUAL_SPAN ^ id << 32) * HASH_MULTIPLIER;
	struct mapped_span *span = &texts->spans[hash >> (64 - SPAN_BITS)];

	if (span->space_id == id && address - span->start < span->size)
		return span;

	const struct mapping *mapping = address_space_find_range(space, address, &start, &end);

	if (!mapping)
		return NULL;
	*span = (struct mapped_span){ id, start, end - start, bias_of(mapping), *mapping };
	return span;
}

struct pmukit_error *script_add_address(struct text *out, struct address_texts *texts,
                                        const struct task_view *task, uint8_t cpumode,
                                        uint64_t address, uint32_t style)
{
	const struct mapped_span *span = find_span(texts, task, cpumode, address);

	if (!span)
		return add_unmapped(out, texts, address, style);

	const struct binary *binary = span->mapping.binary;

	if (binary_changes_over_time(binary) || binary->id >= UINT32_MAX >> STYLE_BITS)
		return add_new_text(out, texts, &span->mapping, address, task->time, style);

	uint64_t shown = address + span->bias;
	uint32_t tag = (binary->id + 1) << STYLE_BITS | style / ADDRESS_OF_FRAME;

	if (texts->slots)
		__builtin_prefetch(&texts->slots[first_slot(texts, shown, tag)]);
	TRY(vector_reserve(&texts->awaited, texts->awaited.count + 1));

	struct awaited_text *wanted = &texts->awaited.items[texts->awaited.count++];

	wanted->address = address;
	wanted->shown = shown;
	wanted->time = task->time;
	wanted->style = style;
	wanted->mapping = span->mapping;
	wanted->place = out->length;
	wanted->tag = tag;
	return NULL;
}
