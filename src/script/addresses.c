#include "script/addresses.h"
#include "output/padded.h"
#include "script/fields.h"

#define RECENT_BITS 14
#define ADDRESS_WIDTH 16

_Static_assert(sizeof(struct address_style) == sizeof(uint64_t), "a style is one word of a key");

/* Saves the walk through the address space for an address that was met lately. */
struct recent_place {
	const struct address_space *space;
	uint64_t address, style;
	struct interned text;
};

struct place {
	struct address_style style;
	struct binary *binary;
	uint64_t shown_address;
	struct symbol *symbol;
	uint64_t symbol_offset;
	uint64_t binary_address;
};

void address_texts_free(struct address_texts *texts)
{
	free(TAKE(texts->recent));
	intern_table_free(&texts->keys);
	vector_free(&texts->texts);
	arena_free(&texts->arena);
}

uint8_t cpumode_of_address(const struct task_view *task, uint64_t address)
{
	return task_find(task, PERF_RECORD_MISC_USER, address) ? PERF_RECORD_MISC_USER
	                                                       : PERF_RECORD_MISC_KERNEL;
}

static void add_symbol(struct text *out, const struct place *place, const char *name)
{
	if (!(place->style.fields & SCRIPT_SYMBOL))
		return;
	if (place->style.form != ADDRESS_OF_BRANCH)
		text_add_char(out, ' ');
	text_add_name(out, name ?: "[unknown]", 0);
	if (place->symbol && place->style.fields & SCRIPT_SYMBOL_OFFSET) {
		text_add(out, "+0x");
		text_add_hex(out, place->symbol_offset, 0, ' ');
	}
}

static void add_binary(struct text *out, const struct place *place)
{
	if (!(place->style.fields & SCRIPT_BINARY))
		return;
	text_add(out, place->style.form == ADDRESS_OF_BRANCH ? "(" : " (");
	text_add_name(out, place->binary ? place->binary->path : "[unknown]", 0);
	text_add_char(out, ')');
}

static void add_source_line(struct text *out, const struct place *place,
                            const struct source_frame *source)
{
	if (!(place->style.fields & SCRIPT_SOURCE_LINE) || !place->binary)
		return;
	text_add(out, "\n  ");
	if (source && source->file) {
		text_add_name(out, basename(source->file), 0);
		text_printf(out, ":%u", source->line);
	} else {
		text_add_name(out, place->binary->name, 0);
		text_add_char(out, '[');
		text_add_hex(out, place->binary_address, 0, ' ');
		text_add_char(out, ']');
	}
}

static void add_function(struct text *out, const struct place *place, const char *name,
                         const struct source_frame *source, bool is_inlined)
{
	if (place->style.form == ADDRESS_OF_FRAME) {
		text_add_char(out, '\t');
		text_add_hex(out, place->shown_address, ADDRESS_WIDTH, ' ');
	}
	add_symbol(out, place, name);
	if (!is_inlined)
		add_binary(out, place);
	add_source_line(out, place, source);
	if (is_inlined)
		text_add(out, " (inlined)");
	if (place->style.form == ADDRESS_OF_FRAME)
		text_add_char(out, '\n');
}

static struct pmukit_error *format_place(struct text *out, struct analysis *analysis,
                                         const struct place *place)
{
	bool with_inlined = place->style.with_inlined && place->symbol;
	AUTO_VECTOR struct source_frame_vector sources = { 0 };
	size_t next = 0;

	if (place->binary && (with_inlined || place->style.fields & SCRIPT_SOURCE_LINE))
		TRY(debug_source_frames(analysis->debug, place->binary, place->binary_address,
		                        &sources));
	for (; with_inlined && next + 1 < sources.count; next++)
		add_function(out, place, sources.items[next].function, &sources.items[next], true);
	add_function(out, place,
	             place->symbol ? symbol_name(analysis->symbols, place->symbol) : NULL,
	             sources.count ? &sources.items[next] : NULL, false);
	return text_check(out);
}

static struct pmukit_error *locate_place(struct symbol_store *store, const struct mapping *mapping,
                                         uint64_t address, struct place *place)
{
	bool steps_back = place->style.is_return && address > mapping->start;
	struct location location;

	TRY(locate_code(store, mapping, address - steps_back, &location));
	/* No call comes before a signal's trampoline, or the start of a new thread. */
	if (steps_back && !location.symbol) {
		steps_back = false;
		TRY(locate_code(store, mapping, address, &location));
	}
	place->binary = mapping->binary;
	place->symbol = location.symbol;
	place->binary_address = location.address;
	if (location.symbol)
		place->symbol_offset = location.address + steps_back - location.symbol->start;
	return NULL;
}

static uint64_t style_word(struct address_style style)
{
	uint64_t word;

	memcpy(&word, &style, sizeof(word));
	return word;
}

static struct pmukit_error *find_text(struct address_texts *texts, const struct mapping *mapping,
                                      uint64_t address, struct address_style style,
                                      struct interned *text)
{
	bool is_file = mapping && (mapping->binary->kind == BINARY_FILE ||
	                           mapping->binary->kind == BINARY_VDSO);
	struct place place = {
		.style = style,
		.shown_address = is_file ? address - mapping->start + mapping->file_offset : address
	};
	uint64_t key[] = { mapping ? mapping->binary->id + UINT64_C(1) : 0, place.shown_address,
		           style_word(style) };
	uint32_t id;

	TRY(intern_add(&texts->keys, key, sizeof(key), &id));
	if (id == texts->texts.count) {
		AUTO_TEXT struct text made = { 0 };
		const char *kept;

		if (mapping)
			TRY(locate_place(texts->analysis->symbols, mapping, address, &place));
		TRY(format_place(&made, texts->analysis, &place));
		TRY_ALLOC(kept = arena_string(&texts->arena, text_string(&made)));
		TRY(vector_push(&texts->texts, (struct interned){ kept, made.length }));
	}
	*text = texts->texts.items[id];
	return NULL;
}

struct pmukit_error *script_add_address(struct text *out, struct address_texts *texts,
                                        const struct task_view *task, uint64_t address,
                                        struct address_style style)
{
	if (!texts->recent)
		TRY_ALLOC(texts->recent = calloc(BIT(RECENT_BITS), sizeof(*texts->recent)));

	const struct address_space *space =
		style.cpumode == PERF_RECORD_MISC_KERNEL ? task->kernel : task->user;
	uint64_t word = style_word(style);
	uint64_t hash = (address + (uintptr_t)space + word) * HASH_MULTIPLIER;
	struct recent_place *recent = &texts->recent[hash >> (64 - RECENT_BITS)];

	if (recent->address != address || recent->space != space || recent->style != word ||
	    !recent->text.bytes) {
		*recent =
			(struct recent_place){ .space = space, .address = address, .style = word };
		TRY(find_text(texts, task_find(task, style.cpumode, address), address, style,
		              &recent->text));
	}
	text_add_bytes(out, recent->text.bytes, recent->text.length);
	return NULL;
}
