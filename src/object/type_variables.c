#include "object/type_variables.h"

#include "base/bisect.h"
#include "object/type_layout.h"
#include "symbol/dwarf_walk.h"
#include <dwarf.h>
#include <endian.h>
#include <string.h>

/* Go writes its expressions in a form that libdw refuses from DWARF 4 on. */
static bool address_in_block(Dwarf_Die *die, Dwarf_Attribute *location, Dwarf_Addr *address)
{
	Dwarf_Block block;

	if (dwarf_formblock(location, &block) != 0 || block.length != 1 + sizeof(*address) ||
	    *block.data != DW_OP_addr)
		return false;
	memcpy(address, block.data + 1, sizeof(*address));
	*address = die_is_big_endian(die) ? be64toh(*address) : le64toh(*address);
	return true;
}

static bool fixed_address(Dwarf_Die *die, Dwarf_Addr *address)
{
	Dwarf_Attribute location, indexed;
	Dwarf_Op *steps;
	size_t count;

	if (!dwarf_attr(die, DW_AT_location, &location))
		return false;
	if (dwarf_getlocation(&location, &steps, &count) != 0 || !count)
		return address_in_block(die, &location, address);

	/* Compilers for Arm and POWER merge globals, and place each by its offset in the whole. */
	bool has_offset = count == 2 && steps[1].atom == DW_OP_plus_uconst;

	if (count != 1 && !has_offset)
		return false;
	if (steps->atom == DW_OP_addr)
		*address = steps->number;
	else if ((steps->atom != DW_OP_addrx && steps->atom != DW_OP_GNU_addr_index) ||
	         dwarf_getlocation_attr(&location, steps, &indexed) != 0 ||
	         dwarf_formaddr(&indexed, address) != 0)
		return false;
	*address += has_offset ? steps[1].number : 0;
	return true;
}

static struct pmukit_error *index_unit(struct variable_index *index, const Dwarf_Die *unit)
{
	struct die_walk walk;

	die_walk_start(&walk, unit);
	for (Dwarf_Die *die; (die = die_walk_next(&walk, true));) {
		int tag = dwarf_tag(die);
		Dwarf_Addr address;

		if (tag == DW_TAG_variable && fixed_address(die, &address))
			TRY(vector_push(&index->fixed, (struct fixed_variable){ address, *die }));
		if (tag == DW_TAG_subprogram &&
		    (dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges))) {
			TRY(range_index_add(&index->function_ranges, die,
			                    (uint32_t)index->functions.count));
			TRY(vector_push(&index->functions, *die));
		}
	}
	return NULL;
}

static int compare_fixed(const void *left, const void *right)
{
	const struct fixed_variable *a = left, *b = right;

	return COMPARE(a->address, b->address);
}

struct pmukit_error *variable_index_read(struct variable_index *index,
                                         const struct die_vector *units)
{
	vector_for_each(unit, units)
		TRY(index_unit(index, unit));
	vector_sort(&index->fixed, compare_fixed);
	range_index_finish(&index->function_ranges);
	return NULL;
}

void variable_index_free(struct variable_index *index)
{
	vector_free(&index->fixed);
	vector_free(&index->functions);
	vector_free(&index->function_ranges);
}

struct fixed_variable *variable_before(const struct variable_index *index, uint64_t address)
{
	size_t low = vector_partition(variable, &index->fixed, variable->address <= address);

	return low ? &index->fixed.items[low - 1] : NULL;
}

struct local_search {
	uint64_t address;
	bool has_frame_base;
	struct variable_location frame_base;
	struct local_vector *locals;
};

/* NULL unless the attribute's expression at that address is a single step. */
static const Dwarf_Op *only_step(Dwarf_Die *die, unsigned name, uint64_t address)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *steps;
	size_t count;

	if (!dwarf_attr(die, name, &attribute) ||
	    dwarf_getlocation_addr(&attribute, address, &steps, &count, 1) != 1 || count != 1)
		return NULL;
	return steps;
}

static bool read_location(const Dwarf_Op *step, struct variable_location *location)
{
	if (step->atom >= DW_OP_reg0 && step->atom <= DW_OP_reg31)
		*location =
			(struct variable_location){ LOCATION_REGISTER, step->atom - DW_OP_reg0, 0 };
	else if (step->atom >= DW_OP_breg0 && step->atom <= DW_OP_breg31)
		*location = (struct variable_location){ LOCATION_MEMORY, step->atom - DW_OP_breg0,
			                                (int64_t)step->number };
	else if (step->atom == DW_OP_bregx)
		*location = (struct variable_location){ LOCATION_MEMORY, (unsigned)step->number,
			                                (int64_t)step->number2 };
	else
		return false;
	return true;
}

static bool read_frame_base(Dwarf_Die *function, Dwarf_CFI *frames, uint64_t address,
                            struct variable_location *base)
{
	const Dwarf_Op *step = only_step(function, DW_AT_frame_base, address);
	AUTO_FREE Dwarf_Frame *frame = NULL;
	Dwarf_Op *steps;
	size_t count;

	if (!step)
		return false;
	if (step->atom != DW_OP_call_frame_cfa)
		return read_location(step, base);
	return frames && dwarf_cfi_addrframe(frames, address, &frame) == 0 &&
	       dwarf_frame_cfa(frame, &steps, &count) == 0 && count == 1 &&
	       read_location(steps, base);
}

static struct pmukit_error *add_local(struct local_search *search, Dwarf_Die *die)
{
	const Dwarf_Op *step = only_step(die, DW_AT_location, search->address);
	struct local_variable local = { .die = *die };

	if (!step)
		return NULL;
	if (step->atom == DW_OP_fbreg && search->has_frame_base)
		local.location = (struct variable_location){
			LOCATION_MEMORY, search->frame_base.base,
			(int64_t)((uint64_t)search->frame_base.offset + step->number)
		};
	else if (!read_location(step, &local.location))
		return NULL;
	return vector_push(search->locals, local);
}

static struct pmukit_error *search_function(struct local_search *search, const Dwarf_Die *function)
{
	struct die_walk walk;
	bool enters = true;

	die_walk_start(&walk, function);
	for (Dwarf_Die *die; (die = die_walk_next(&walk, enters));) {
		int tag = dwarf_tag(die);

		if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
			TRY(add_local(search, die));
		enters = (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
		         dwarf_haspc(die, search->address) == 1;
	}
	return NULL;
}

struct pmukit_error *variables_at(const struct variable_index *index, Dwarf_CFI *frames,
                                  uint64_t address, struct local_vector *locals)
{
	uint32_t found = range_index_find(&index->function_ranges, address);
	struct local_search search = { .address = address, .locals = locals };

	if (found == NO_RANGE)
		return NULL;

	Dwarf_Die *function = &index->functions.items[found];

	search.has_frame_base = read_frame_base(function, frames, address, &search.frame_base);
	return search_function(&search, function);
}

struct pmukit_error *functions_at(const struct variable_index *index, uint64_t address,
                                  struct die_vector *functions)
{
	uint32_t found = range_index_find(&index->function_ranges, address);
	struct die_walk walk;
	bool enters = true;

	if (found == NO_RANGE)
		return NULL;
	TRY(vector_push(functions, index->functions.items[found]));
	die_walk_start(&walk, &index->functions.items[found]);
	for (Dwarf_Die *die; (die = die_walk_next(&walk, enters));) {
		int tag = dwarf_tag(die);

		enters = (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
		         dwarf_haspc(die, address) == 1;
		if (enters && tag == DW_TAG_inlined_subroutine)
			TRY(vector_push(functions, *die));
	}
	return NULL;
}
