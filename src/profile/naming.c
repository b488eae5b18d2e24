/* From a thread's raw counts to the profile's entries. */
#include "profile/entries.h"
#include "profile/tally.h"

/* A record has room for fewer addresses than this, and unwinding gives fewer. */
#define MOST_FRAMES 16384
#define LARGEST_KEY (sizeof(struct entry_key) + MOST_FRAMES * sizeof(uint32_t))
#define STACKS_ALLOWANCE (64 << 20)

struct namer {
	struct profile *profile;
	struct symbol_store *symbols;
	char *keys; /* Those that wait, then room for the largest. */
	size_t used;
	struct entry_key *key; /* The one being named. */
	struct profile_entry waiting[MOST_ADDED_ENTRIES];
	size_t waiting_count;
};

static struct pmukit_error *add_frame(struct namer *namer, const struct raw_key *raw,
                                      uint8_t cpumode, uint64_t address)
{
	return frame_of(&namer->profile->frames, namer->symbols, &raw->task, cpumode, address,
	                &namer->key->frames[namer->key->depth++]);
}

/* A branch record does not say whose addresses it holds. */
static struct pmukit_error *add_branch_end(struct namer *namer, const struct raw_key *raw,
                                           uint64_t address)
{
	bool in_kernel = !task_find(&raw->task, PERF_RECORD_MISC_USER, address) &&
	                 task_find(&raw->task, PERF_RECORD_MISC_KERNEL, address);

	return add_frame(namer, raw, in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
	                 address);
}

static struct pmukit_error *add_callers(struct namer *namer, const struct raw_count *counted)
{
	const struct raw_key *raw = &counted->key;
	struct stack_walk walk = { .stack = { counted->words, counted->word_count, raw->flag },
		                   .cpumode = raw->cpumode };
	size_t user_frames = 0;
	bool has_caller = false;

	for (bool first = true; stack_walk_next(&walk) && namer->key->depth < MOST_FRAMES;
	     first = false) {
		bool in_user = walk.cpumode == PERF_RECORD_MISC_USER;

		if (in_user && ++user_frames == 2)
			has_caller = task_find(&raw->task, walk.cpumode, walk.address);
		/* A chain starts where the sample was taken, or a little later if that was precise.
		 */
		if (!first || walk.cpumode != raw->cpumode)
			TRY(add_frame(namer, raw, walk.cpumode,
			              walk.address - (walk.is_return && walk.address)));
	}
	if (user_frames || raw->flag) {
		namer->profile->user_stacks += counted->samples;
		namer->profile->broken_stacks += has_caller && !raw->flag ? 0 : counted->samples;
	}
	return NULL;
}

static struct pmukit_error *name_thread(struct profile *profile, const struct task_view *task,
                                        const char **comm)
{
	char buffer[COMM_BUFFER_SIZE];
	uint32_t id;

	*comm = task_comm(task, buffer);
	if (task->comm)
		return NULL;
	TRY(intern_add(&profile->unnamed_threads, buffer, strlen(buffer), &id));
	*comm = profile->unnamed_threads.keys.items[id].bytes;
	return NULL;
}

static struct pmukit_error *add_waiting(struct namer *namer)
{
	size_t count = namer->waiting_count;

	namer->waiting_count = namer->used = 0;
	return profile_add_entries(namer->profile, namer->waiting, count);
}

static struct pmukit_error *add_entry(struct namer *namer, const struct raw_count *counted,
                                      bool is_branch)
{
	const struct raw_key *raw = &counted->key;
	struct profile *profile = namer->profile;
	struct entry_key *key = namer->key = (void *)(namer->keys + namer->used);

	*key = (struct entry_key){ .time = raw->time,
		                   .pid = raw->task.pid,
		                   .tid = raw->task.tid,
		                   .cpu = raw->cpu,
		                   .event = raw->event,
		                   .mispredicted = is_branch && raw->flag };
	TRY(name_thread(profile, &raw->task, &key->comm));
	if (is_branch) {
		TRY(add_branch_end(namer, raw, raw->ip));
		TRY(add_branch_end(namer, raw, counted->words[0]));
	} else {
		TRY(add_frame(namer, raw, raw->cpumode, raw->ip));
		TRY(add_callers(namer, counted));
	}
	namer->waiting[namer->waiting_count++] =
		(struct profile_entry){ key, counted->samples, counted->period };
	namer->used += entry_key_size(key) + -entry_key_size(key) % _Alignof(struct entry_key);
	if (namer->waiting_count == MOST_ADDED_ENTRIES || namer->used > LARGEST_KEY)
		return add_waiting(namer);
	return NULL;
}

static struct pmukit_error *add_flat_entries(struct namer *namer, const struct flat_tally *flat)
{
	for (size_t i = 0; i < flat->slot_count; i++) {
		const struct flat_count *slot = &flat->slots[i];
		struct raw_count counted = {
			.samples = slot->samples,
			.period = slot->period,
			.key = { .ip = slot->ip,
			         .cpu = NO_ID,
			         .event = slot->event,
			         .cpumode = slot->cpumode },
		};

		if (!slot->samples)
			continue;
		counted.key.task =
			*(const struct task_view *)flat->tasks.keys.items[slot->task].bytes;
		TRY(add_entry(namer, &counted, false));
	}
	return NULL;
}

struct pmukit_error *tally_drain(struct tally *tally, struct profile *profile)
{
	AUTO_FREE char *keys = malloc(2 * LARGEST_KEY);
	struct namer namer = { .profile = profile,
		               .symbols = tally->feed->analysis->symbols,
		               .keys = keys };

	TRY_ALLOC(keys);
	TRY(add_flat_entries(&namer, &tally->flat));
	for (size_t i = 0; i < tally->slot_count; i++) {
		/* The counts lie in another order than their slots. */
		uintptr_t soon = (uintptr_t)tally->slots[MIN(i + 32, tally->slot_count - 1)];

		for (size_t line = 0; soon && line < 3; line++)
			__builtin_prefetch((void *)(soon + line * CACHE_LINE));
		if (tally->slots[i])
			TRY(add_entry(&namer, tally->slots[i],
			              tally->options->detail == PROFILE_BRANCHES));
	}
	tally_free(tally);
	TRY(add_waiting(&namer));
	/* Naming them takes as much again. */
	return feed_check_memory(tally->feed, 2 * profile->key_bytes, STACKS_ALLOWANCE,
	                         "its distinct stacks");
}
