#include "record/sampled.h"

#include "base/bisect.h"

#define PAGE_BITS 12
#define MOST_PAGES (1 << 19)
#define MOST_PIDS (1 << 16)
#define WORDS_BEFORE_STACKS 3 /* The address, the task and the time. */

void sampled_set_start(struct sampled_set *set, const struct written_events *events)
{
	vector_for_each(event, events) {
		uint64_t fields = event->attr.sample_type;

		set->ip_word = !!(fields & PERF_SAMPLE_IDENTIFIER);
		set->has_stacks |= !!(fields & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK));
		set->covers_everything |= !!(fields & (PERF_SAMPLE_STACK_USER | PERF_SAMPLE_ADDR));
	}
}

void sampled_set_free(struct sampled_set *set)
{
	intern_table_free(&set->pages);
	intern_table_free(&set->pids);
	vector_free(&set->sorted);
}

static struct pmukit_error *add_address(struct sampled_set *set, uint64_t address)
{
	uint64_t page = address >> PAGE_BITS, *recent = &set->recent_pages[page % RECENT_PAGES];
	uint32_t id;

	if (*recent == page || address >> 56)
		return NULL;
	*recent = page;
	set->covers_everything |= set->pages.keys.count >= MOST_PAGES;
	return intern_add(&set->pages, &page, sizeof(page), &id);
}

struct pmukit_error *sampled_set_add(struct sampled_set *set,
                                     const struct perf_event_header *sample)
{
	const uint64_t *words = (const uint64_t *)(sample + 1) + set->ip_word;
	const uint64_t *end = (const uint64_t *)sample + sample->size / sizeof(*end);
	uint32_t pid, id;

	if (end - words < 2)
		return NULL;
	memcpy(&pid, &words[1], sizeof(pid));
	if (pid != set->recent_pid && set->pids.keys.count < MOST_PIDS)
		TRY(intern_add(&set->pids, &pid, sizeof(pid), &id));
	set->recent_pid = pid;
	set->kernel_samples +=
		(sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
	if (set->covers_everything)
		return NULL;
	TRY(add_address(set, words[0]));
	/* Any word is taken for an address, which saves knowing each event's layout. */
	for (ptrdiff_t i = WORDS_BEFORE_STACKS; set->has_stacks && i < end - words; i++)
		TRY(add_address(set, words[i]));
	return NULL;
}

bool sampled_set_has_process(const struct sampled_set *set, int32_t pid)
{
	uint32_t id;

	return set->pids.keys.count == MOST_PIDS || intern_find(&set->pids, &pid, sizeof(pid), &id);
}

static int compare_pages(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

struct pmukit_error *sampled_set_finish(struct sampled_set *set)
{
	set->sorted.count = 0;
	vector_for_each(key, &set->pages.keys)
		TRY(vector_push(&set->sorted, *(const uint64_t *)key->bytes));
	vector_sort(&set->sorted, compare_pages);
	return NULL;
}

bool sampled_set_has_code(const struct sampled_set *set, uint64_t start, uint64_t length)
{
	size_t before = vector_partition(page, &set->sorted, *page < start >> PAGE_BITS);

	return set->covers_everything || (before < set->sorted.count &&
	                                  set->sorted.items[before] << PAGE_BITS < start + length);
}
