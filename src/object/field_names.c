#include "object/field_names.h"

#include "base/text.h"
#include <dwarf.h>

#define DEEPEST_FIELD 64
#define MOST_ALTERNATIVES 4

/* Bytes of a record that all belong to the same members. It ends where the next one starts. */
struct field_span {
	uint64_t start;
	struct field_node *node; /* NULL until it is met. */
};

struct field_node {
	const char *name;
	uint64_t start, size; /* In the enclosing record. */
	struct data_type *type;
	struct field_span *spans; /* Of the record that `type` is, or is an array of. */
	size_t span_count;
	struct field_node *next_root;
};

void field_table_free(struct field_table *table)
{
	type_table_free(&table->types);
	intern_table_free(&table->names);
}

static int compare_spans(const void *left, const void *right)
{
	const struct field_span *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

/* Spans may be empty: the search takes the last of those that start together. */
static struct pmukit_error *cut_spans(struct field_table *table, struct field_node *node,
                                      struct data_type *record)
{
	TRY(type_read_members(&table->types, record));
	TRY_ALLOC(node->spans = ARENA_NEW(&table->types.arena, struct field_span,
	                                  2 * record->members.count + 1));
	node->span_count = 1;
	vector_for_each(member, &record->members) {
		node->spans[node->span_count++].start = member->start;
		node->spans[node->span_count++].start = member->end;
	}
	qsort(node->spans, node->span_count, sizeof(*node->spans), compare_spans);
	return NULL;
}

static size_t find_span(const struct field_node *node, uint64_t offset)
{
	size_t low = 0;

	for (size_t count = node->span_count; count > 1; count -= count / 2)
		if (node->spans[low + count / 2].start <= offset)
			low += count / 2;
	return low;
}

/* Fills in what the members at `offset` have in common, and lists their names. */
static size_t gather_members(const struct data_type *record, uint64_t offset,
                             struct field_node *node, struct text *names)
{
	uint64_t start = UINT64_MAX, end = 0;
	size_t count = 0;

	vector_for_each(member, &record->members) {
		if (offset < member->start || offset >= member->end)
			continue;
		node->type = count || member->is_bit_field ? NULL : member->type;
		start = MIN(start, member->start);
		end = MAX(end, member->end);
		node->start = start;
		node->size = end - start;
		if (count++ > MOST_ALTERNATIVES)
			continue;
		text_separate(names, "|");
		text_add(names, count > MOST_ALTERNATIVES ? "..." : member->name);
	}
	return count;
}

static bool is_reserved(const char *name)
{
	return name[0] == '_' && (name[1] == '_' || (name[1] == 'M' && name[2] == '_'));
}

/* A mutex or an atomic is one thing to its user, whatever the system's headers put inside. */
static bool is_opaque(struct data_type *record)
{
	for (unsigned depth = 0; depth < DEEPEST_FIELD && record->kind == TYPE_RECORD; depth++) {
		vector_for_each(member, &record->members)
			if (!is_reserved(member->name))
				return false;
		if (record->members.count != 1)
			return record->members.count &&
			       dwarf_tag(&record->die) == DW_TAG_union_type;
		record = record->members.items->type;
	}
	return record->kind == TYPE_SCALAR;
}

static struct pmukit_error *set_name(struct field_table *table, struct field_node *node,
                                     struct text *name)
{
	uint32_t id;

	TRY(text_check(name));
	TRY(intern_add(&table->names, name->data, name->length, &id));
	node->name = table->names.keys.items[id].bytes;
	return NULL;
}

static struct pmukit_error *name_span(struct field_table *table, struct field_node *parent,
                                      struct data_type *record, size_t index)
{
	struct field_node *node = ARENA_NEW(&table->types.arena, struct field_node, 1);
	struct field_span *span = &parent->spans[index];
	uint64_t end = index + 1 < parent->span_count ? span[1].start : record->size;
	AUTO_TEXT struct text members = { 0 };
	AUTO_TEXT struct text name = { 0 };

	TRY_ALLOC(node);
	span->node = node;
	if (is_opaque(record)) {
		node->size = record->size;
		text_add(&name, parent->name);
		return set_name(table, node, &name);
	}

	size_t count = gather_members(record, span->start, node, &members);

	if (!count && record->has_hidden_members)
		return NULL;
	if (!count) {
		node->start = span->start;
		node->size = end - span->start;
		text_add(&members, "(padding)");
	}
	text_printf(&name, count > 1 ? "%s.{%s}" : "%s.%s", parent->name, text_string(&members));
	TRY(text_check(&members));
	return set_name(table, node, &name);
}

static struct pmukit_error *root_node(struct field_table *table, struct data_type *record,
                                      const char *variable, struct field_node **root)
{
	if (!record->fields) {
		AUTO_TEXT struct text copy = { 0 };
		const char *name;

		TRY_ALLOC(record->fields = ARENA_NEW(&table->types.arena, struct field_node, 1));
		record->fields->type = record;
		TRY(type_name(&table->types, record, &name));
		text_add(&copy, name ?: "");
		if (name)
			TRY(set_name(table, record->fields, &copy));
	}
	*root = record->fields;
	/* Several variables may have the one unnamed type, and each needs its own names. */
	if (!record->named.addr && (*root)->name != variable) {
		struct field_node *first = *root;

		while (*root && (*root)->name != variable)
			*root = (*root)->next_root;
		if (*root)
			return NULL;
		TRY_ALLOC(*root = ARENA_NEW(&table->types.arena, struct field_node, 1));
		**root =
			(struct field_node){ .name = variable, .type = record, .next_root = first };
		record->fields = *root;
	}
	return NULL;
}

/* Moves to the element that holds `offset`. */
static void enter_element(struct type_field *field, struct data_type *element, uint64_t offset)
{
	field->type = element;
	field->size = element->size;
	if (element->size && offset - field->offset >= element->size)
		field->offset = offset - (offset - field->offset) % element->size;
}

struct pmukit_error *field_at(struct field_table *table, struct data_type *type,
                              const char *variable, uint64_t offset, struct type_field *field)
{
	struct data_type *element = type->kind == TYPE_ARRAY ? type->element : type;
	struct field_node *node;

	*field = (struct type_field){ .type = element };
	TRY(type_read_members(&table->types, element));
	if (!element->is_flexible || element != type)
		enter_element(field, element, offset);
	if (element->kind != TYPE_RECORD || !element->size)
		return NULL;
	TRY(root_node(table, element, variable, &node));
	field->record = element;
	field->record_name = node->name;
	field->record_offset = field->offset;
	for (unsigned depth = 0; depth < DEEPEST_FIELD; depth++) {
		if (!node->spans)
			TRY(cut_spans(table, node, field->type));

		size_t index = find_span(node, offset - field->offset);

		if (!node->spans[index].node)
			TRY(name_span(table, node, field->type, index));
		/* What hides in a nested record is still part of the member that holds it. */
		if (!node->spans[index].node->name)
			break;
		node = node->spans[index].node;
		field->name = node->name;
		field->offset += node->start;
		field->size = node->size;
		field->type = node->type;
		if (node->type && node->type->kind == TYPE_ARRAY)
			enter_element(field, node->type->element, offset);
		if (!field->type || field->type->kind != TYPE_RECORD || !field->size)
			break;
	}
	return NULL;
}
