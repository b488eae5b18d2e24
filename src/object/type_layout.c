#include "object/type_layout.h"

#include "base/text.h"
#include "symbol/dwarf_walk.h"
#include <dwarf.h>
#include <string.h>

/* Damaged DWARF can hold a type that contains itself. */
#define DEEPEST_TYPE 32
#define MOST_WRAPPED_MEMBERS 64
/* Of all types together: a record has its own copy of those of its bases. */
#define MOST_INHERITED_MEMBERS (1 << 22)

void type_table_free(struct type_table *table)
{
	vector_for_each(type, &table->types)
		vector_free(&(*type)->members);
	vector_free(&table->types);
	intern_table_free(&table->keys);
	arena_free(&table->arena);
}

static bool follow(Dwarf_Die *die, unsigned name, Dwarf_Die *target)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), target);
}

static bool number(Dwarf_Die *die, unsigned name, Dwarf_Word *value)
{
	Dwarf_Attribute attribute;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), value) == 0;
}

static bool is_alias(int tag)
{
	return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
	       tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type;
}

static enum type_kind kind_of(Dwarf_Die *die)
{
	switch (dwarf_tag(die)) {
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		return TYPE_POINTER;
	case DW_TAG_array_type:
		return TYPE_ARRAY;
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
		return TYPE_RECORD;
	default:
		return TYPE_SCALAR;
	}
}

/* Fills `die` and `named`. */
static bool peel(Dwarf_Die *owner, struct data_type *type)
{
	Dwarf_Die *die = &type->die;

	if (!follow(owner, DW_AT_type, die))
		return false;
	for (unsigned depth = 0; depth < DEEPEST_TYPE; depth++) {
		if (follow(die, DW_AT_signature, die))
			continue;
		if (dwarf_diename(die))
			type->named = *die;
		if (!is_alias(dwarf_tag(die)))
			return true;
		if (!follow(die, DW_AT_type, die))
			return false;
	}
	return false;
}

/* libdw cannot size an array whose element is described in a type unit. */
static uint64_t array_size(Dwarf_Die *array, uint64_t size)
{
	Dwarf_Die range;

	if (dwarf_child(array, &range) != 0)
		return 0;
	do {
		Dwarf_Word count, lowest;

		if (!number(&range, DW_AT_count, &count)) {
			if (!number(&range, DW_AT_upper_bound, &count))
				return 0;
			count += 1 - (number(&range, DW_AT_lower_bound, &lowest) ? lowest : 0);
		}
		if (__builtin_mul_overflow(size, count, &size))
			return 0;
	} while (dwarf_siblingof(&range, &range) == 0);
	return size;
}

static struct pmukit_error *read_type(struct type_table *table, Dwarf_Die *owner, unsigned depth,
                                      struct data_type **type)
{
	struct data_type read = { 0 };
	Dwarf_Die unit;
	Dwarf_Word size;
	uint32_t id;

	*type = NULL;
	if (depth > DEEPEST_TYPE || !peel(owner, &read))
		return NULL;

	const void *key[] = { read.die.addr, read.named.addr };

	if (intern_find(&table->keys, key, sizeof(key), &id)) {
		*type = table->types.items[id];
		return NULL;
	}
	read.kind = kind_of(&read.die);
	read.language = dwarf_diecu(&read.die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
	if (dwarf_aggregate_size(&read.die, &size) == 0)
		read.size = size;
	if (read.kind == TYPE_ARRAY) {
		TRY(read_type(table, &read.die, depth + 1, &read.element));
		if (!read.element)
			return NULL;
		if (!read.size)
			read.size = array_size(&read.die, read.element->size);
		if (read.element->kind == TYPE_ARRAY)
			read.element = read.element->element;
	}
	TRY_ALLOC(*type = arena_copy(&table->arena, &read, sizeof(read)));
	TRY(vector_push(&table->types, *type));
	return intern_add(&table->keys, key, sizeof(key), &id);
}

struct pmukit_error *type_of(struct type_table *table, Dwarf_Die *owner, struct data_type **type)
{
	return read_type(table, owner, 0, type);
}

/* False if it is only known at run time, as a virtual base's is. */
static bool member_offset(Dwarf_Die *die, Dwarf_Word *offset)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *steps;
	size_t count;

	*offset = 0;
	if (!dwarf_attr(die, DW_AT_data_member_location, &attribute) ||
	    dwarf_formudata(&attribute, offset) == 0)
		return true;
	if (dwarf_getlocation(&attribute, &steps, &count) != 0 || count != 1 ||
	    steps->atom != DW_OP_plus_uconst)
		return false;
	*offset = steps->number;
	return true;
}

bool die_is_big_endian(Dwarf_Die *die)
{
	const char *identity = elf_getident(dwarf_getelf(dwarf_cu_getdwarf(die->cu)), NULL);

	return identity && identity[EI_DATA] == ELFDATA2MSB;
}

/* Narrows a member from its storage unit to the bytes that hold its bits. */
static void place_bits(Dwarf_Die *die, Dwarf_Word bits, struct type_member *member)
{
	Dwarf_Word first = 0, unit;

	/* The older attribute counts from the unit's most significant bit. */
	if (!number(die, DW_AT_data_bit_offset, &first) && number(die, DW_AT_bit_offset, &first) &&
	    !die_is_big_endian(die))
		first = 8 * (number(die, DW_AT_byte_size, &unit) ? unit : member->type->size) -
		        first - bits;
	first += 8 * member->start;
	member->start = first / 8;
	member->end = (first + bits + 7) / 8;
	member->is_bit_field = true;
}

static struct pmukit_error *read_members(struct type_table *table, struct data_type *type,
                                         unsigned depth);

static uint64_t declared_alignment(Dwarf_Die *die)
{
	Dwarf_Word alignment;

	return number(die, DW_AT_alignment, &alignment) && alignment <= LARGEST_ALIGNMENT
	               ? alignment & -alignment
	               : 0;
}

/* DWARF gives only those that were asked for. Otherwise a number is aligned to its size. */
static struct pmukit_error *align_member(struct type_table *table, Dwarf_Die *die,
                                         struct type_member *member, unsigned depth)
{
	struct data_type *unit =
		member->type->kind == TYPE_ARRAY ? member->type->element : member->type;

	TRY(read_members(table, unit, depth + 1));
	member->alignment =
		unit->kind == TYPE_RECORD ? unit->alignment : MIN(unit->size & -unit->size, 16);
	member->alignment = MAX(MAX(member->alignment, 1), declared_alignment(die));
	return NULL;
}

static struct pmukit_error *add_member(struct type_table *table, struct data_type *type,
                                       Dwarf_Die *die, unsigned depth)
{
	struct type_member member = { .name = dwarf_diename(die) };
	Dwarf_Word bits;

	TRY(type_of(table, die, &member.type));
	if (!member.type || !member_offset(die, &member.start) || depth > DEEPEST_TYPE ||
	    member.type == type || type->members.count > MOST_MEMBERS ||
	    (!member.type->size && member.type->kind != TYPE_ARRAY)) {
		type->has_hidden_members = true;
		return NULL;
	}
	member.end = member.start + member.type->size;
	TRY(align_member(table, die, &member, depth));
	type->alignment = MAX(type->alignment, member.alignment);
	if (number(die, DW_AT_bit_size, &bits))
		place_bits(die, bits, &member);
	if (member.name && strncmp(member.name, "_vptr", strlen("_vptr")) == 0) {
		member.name = "(vtable pointer)";
		type->is_polymorphic = member.is_inherited = true;
	}
	if (member.type->kind != TYPE_RECORD)
		return member.name ? vector_push(&type->members, member) : NULL;
	TRY(read_members(table, member.type, depth + 1));
	/* An empty class may share its address with a real member. */
	if (!member.type->members.count && !member.type->has_hidden_members)
		return NULL;
	if (member.name)
		return vector_push(&type->members, member);
	table->inherited_members += member.type->members.count;
	if (table->inherited_members > MOST_INHERITED_MEMBERS) {
		type->has_hidden_members = true;
		return NULL;
	}
	type->has_hidden_members |= member.type->has_hidden_members;
	type->is_polymorphic |= member.type->is_polymorphic;
	vector_for_each(inner, &member.type->members) {
		struct type_member moved = *inner;

		moved.is_inherited |= dwarf_tag(die) == DW_TAG_inheritance;
		moved.start += member.start;
		moved.end = MIN(moved.end, member.type->size) + member.start;
		TRY(vector_push(&type->members, moved));
	}
	return NULL;
}

/* The compiler may reach any bit field of a run through any of the run's bytes. */
static void join_bit_fields(struct data_type *type)
{
	struct type_member *members = type->members.items;

	for (size_t first = 0, last; first < type->members.count; first = last) {
		uint64_t start = members[first].start, end = members[first].end;

		for (last = first + 1; last < type->members.count && members[first].is_bit_field &&
		                       members[last].is_bit_field && members[last].start <= end;
		     last++) {
			start = MIN(start, members[last].start);
			end = MAX(end, members[last].end);
		}
		for (size_t i = first; i < last; i++) {
			members[i].start = start;
			members[i].end = end;
		}
	}
}

static struct pmukit_error *read_members(struct type_table *table, struct data_type *type,
                                         unsigned depth)
{
	Dwarf_Die die;

	if (type->has_read_members || type->kind != TYPE_RECORD)
		return NULL;
	type->has_read_members = true;
	type->alignment = declared_alignment(&type->die);
	if (dwarf_child(&type->die, &die) != 0)
		return NULL;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_variant_part)
			type->has_hidden_members = true;
		else if (tag == DW_TAG_inheritance ||
		         (tag == DW_TAG_member && !dwarf_hasattr(&die, DW_AT_declaration)))
			TRY(add_member(table, type, &die, depth));
	} while (dwarf_siblingof(&die, &die) == 0);
	join_bit_fields(type);

	struct type_member *last = type->members.count ? vector_last(&type->members) : NULL;

	type->is_flexible = last && last->type->kind == TYPE_ARRAY && !last->type->size;
	if (type->is_flexible)
		last->end = UINT64_MAX;
	return NULL;
}

struct pmukit_error *type_read_members(struct type_table *table, struct data_type *type)
{
	return read_members(table, type, 0);
}

/* It looks into variants, which read_members() leaves hidden. */
static struct pmukit_error *find_pointers(struct type_table *table, struct data_type *record,
                                          unsigned *budget, struct data_type **found,
                                          unsigned *count)
{
	AUTO_FREE struct die_walk *walk = malloc(sizeof(*walk));
	bool enters = true;

	TRY_ALLOC(walk);
	die_walk_start(walk, &record->die);
	for (Dwarf_Die *die; *budget && (die = die_walk_next(walk, enters));) {
		int tag = dwarf_tag(die);
		struct data_type *member;

		enters = tag == DW_TAG_variant_part || tag == DW_TAG_variant;
		if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
		    dwarf_hasattr(die, DW_AT_declaration) || dwarf_hasattr(die, DW_AT_artificial))
			continue;
		--*budget;
		TRY(type_of(table, die, &member));
		if (!member || member->size != record->size)
			continue;
		if (member->kind == TYPE_RECORD) {
			TRY(find_pointers(table, member, budget, found, count));
		} else {
			*found = member;
			++*count;
		}
	}
	return NULL;
}

struct pmukit_error *type_unwrap_pointer(struct type_table *table, struct data_type **type)
{
	unsigned budget = MOST_WRAPPED_MEMBERS, count = 0;
	struct data_type *found = NULL;

	if (!*type || (*type)->kind != TYPE_RECORD || (*type)->size > sizeof(uint64_t))
		return NULL;
	TRY(find_pointers(table, *type, &budget, &found, &count));
	if (count == 1 && budget && found->kind == TYPE_POINTER)
		*type = found;
	return NULL;
}

/* Moves to the child that is `inner` or holds it. libdw's own search recurses without limit. */
static bool step_towards(Dwarf_Die *scope, const Dwarf_Die *inner)
{
	Dwarf_Die next;

	if (dwarf_child(scope, scope) != 0)
		return false;
	while (dwarf_siblingof(scope, &next) == 0 &&
	       (const char *)next.addr <= (const char *)inner->addr)
		*scope = next;
	return true;
}

struct pmukit_error *type_name(struct type_table *table, struct data_type *type, const char **name)
{
	AUTO_TEXT struct text text = { 0 };
	Dwarf_Die declared = type->named, scope;

	*name = NULL;
	if (!declared.addr)
		return NULL;
	follow(&declared, DW_AT_specification, &declared);
	if (!dwarf_diecu(&declared, &scope, NULL, NULL))
		scope = declared;
	for (unsigned depth = 0;
	     depth < DEEPEST_TYPE && step_towards(&scope, &declared) && scope.addr != declared.addr;
	     depth++)
		if ((dwarf_tag(&scope) == DW_TAG_namespace || kind_of(&scope) == TYPE_RECORD) &&
		    dwarf_diename(&scope))
			text_printf(&text, "%s::", dwarf_diename(&scope));
	text_add(&text, dwarf_diename(&type->named));
	TRY(text_check(&text));
	TRY_ALLOC(*name = arena_string(&table->arena, text_string(&text)));
	return NULL;
}
