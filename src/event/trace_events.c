/* Tracepoints and breakpoints: events at a place in the kernel or in memory. */
#include "base/scan.h"
#include "base/suggest.h"
#include "event/resolve.h"
#include "event/terms.h"
#include "machine/tracefs.h"
#include <linux/hw_breakpoint.h>
#include <string.h>

static struct pmukit_error *unknown_tracepoint(struct resolver *resolver)
{
	const struct selector *selector = &resolver->selector;
	AUTO_VECTOR struct tracepoint_vector siblings = { 0 };
	struct suggestions nearest = { .typed = selector->tail.word };

	TRY(tracefs_find(platform_machine(resolver->platform), selector->head.word, "*",
	                 &siblings));
	if (!siblings.count)
		return point_at(&resolver->scanner, selector->head.place,
		                error_new(PMUKIT_NOT_FOUND,
		                          "unknown event or tracepoint system '%s'",
		                          selector->head.word));
	vector_for_each(sibling, &siblings)
		suggestions_offer(&nearest, sibling->name);
	return point_at(
		&resolver->scanner, selector->tail.place,
		suggestions_append(&nearest, error_new(PMUKIT_NOT_FOUND, "unknown tracepoint %s:%s",
	                                               selector->head.word, selector->tail.word)));
}

struct pmukit_error *resolve_tracepoints(struct resolver *resolver)
{
	const struct selector *selector = &resolver->selector;
	const char *modifiers = selector->modifiers.word;
	AUTO_VECTOR struct tracepoint_vector found = { 0 };
	struct pmukit_error *error = tracefs_find(platform_machine(resolver->platform),
	                                          selector->head.word, selector->tail.word, &found);

	if (error)
		return error_wrap(error, "tracepoint %s", selector->text);
	if (!found.count)
		return unknown_tracepoint(resolver);
	vector_for_each(tracepoint, &found) {
		struct event *event;

		/* Unlike a PMU's instances, each tracepoint of a glob is a count of its own. */
		resolver->list->selector_count += tracepoint != found.items;
		TRY(resolver_add(resolver, EVENT_TRACEPOINT, PERF_TYPE_TRACEPOINT, "tracepoint",
		                 &event));
		event->attr.config = tracepoint->id;
		TRY_ALLOC(event->vendor_name = arena_printf(&resolver->list->arena, "%s:%s",
		                                            tracepoint->system, tracepoint->name));
		TRY_ALLOC(event->name = arena_printf(&resolver->list->arena, "%s:%s%s%s",
		                                     tracepoint->system, tracepoint->name,
		                                     modifiers ? ":" : "", modifiers ?: ""));
		TRY(terms_apply(&resolver->scanner, selector, NULL, event));
	}
	return NULL;
}

static struct pmukit_error *parse_access(struct resolver *resolver, uint32_t *access)
{
	const struct token *letters = &resolver->selector.tail;
	const struct token *modifiers = &resolver->selector.modifiers;

	/* As a modifier it would change nothing, and reads would count too. */
	if (!letters->word && modifiers->word && !strcmp(modifiers->word, "W"))
		letters = modifiers;
	*access = letters->word ? HW_BREAKPOINT_EMPTY : HW_BREAKPOINT_RW;
	for (const char *letter = letters->word; letter && *letter; letter++) {
		uint32_t bit = *letter == 'r'   ? HW_BREAKPOINT_R
		               : *letter == 'w' ? HW_BREAKPOINT_W
		               : *letter == 'x' ? HW_BREAKPOINT_X
		                                : HW_BREAKPOINT_EMPTY;

		*access |= bit;
		if (!bit || (*access & HW_BREAKPOINT_X && *access != HW_BREAKPOINT_X))
			return point_at(&resolver->scanner,
			                letters->place + (letter - letters->word),
			                error_new(PMUKIT_INVALID,
			                          "a breakpoint's access is r, w, rw or x"));
	}
	return NULL;
}

struct pmukit_error *resolve_breakpoint(struct resolver *resolver)
{
	const struct selector *selector = &resolver->selector;
	const struct cpu_identity *identity;
	uint64_t address, length = HW_BREAKPOINT_LEN_4;
	struct event *event;
	uint32_t access;

	if (!parse_u64(selector->head.word, &address))
		return point_at(&resolver->scanner, selector->head.place,
		                error_new(PMUKIT_INVALID, "'%s' is not an address such as 0x601040",
		                          selector->head.word));
	TRY(parse_access(resolver, &access));
	TRY(machine_identity(platform_machine(resolver->platform), &identity));
	/* Arm wants an instruction's length here, and the others a long's. */
	if (access == HW_BREAKPOINT_X && identity->arch != ARCH_ARM64 && identity->arch != ARCH_ARM)
		length = sizeof(long);
	if (selector->length.word && (!parse_u64(selector->length.word, &length) || !length))
		return point_at(&resolver->scanner, selector->length.place,
		                error_new(PMUKIT_INVALID, "'%s' is not a length in bytes",
		                          selector->length.word));
	TRY(resolver_add(resolver, EVENT_BREAKPOINT, PERF_TYPE_BREAKPOINT, "breakpoint", &event));
	event->attr.bp_type = access;
	event->attr.bp_addr = address;
	event->attr.bp_len = length;
	event->suggested_period = 1;
	return terms_apply(&resolver->scanner, selector, NULL, event);
}
