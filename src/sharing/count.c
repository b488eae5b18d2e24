/* Follows each line through time, to learn which of its uses were at work together. */
#include "sharing/state.h"

#include "base/scan.h"

/* Hardware samples few of a line's accesses, but a HITM is itself proof of a transfer. */
#define HARDWARE_WINDOW_NS UINT64_C(100000000)
/* Threads that run together get timer samples in turn. Time slices and hand-offs last longer. */
#define TIMER_WINDOW_PERIODS 8
#define SHORTEST_TIMER_WINDOW_NS UINT64_C(1000000)
/* A server's lock may get one sample in a thousand, so its window is of its own samples. */
#define LONGEST_TIMER_WINDOW_NS UINT64_C(1000000000)
/* A thread that missed no sample ran beside the other. After a gap, one task may have gone and come
 * back. */
#define UNBROKEN_RUN_WEIGHT 16

#define SHORTCUTS BIT(19)

/*
 * Most lines are sampled too seldom ever to be reported, and a history for each took most of the
 * time and memory. So the lines of a hash bucket are followed only once it has more samples than
 * this, starting with those that it held. A line's first two samples cannot be returns.
 */
#define MOST_HELD (FEWEST_HITM_RETURNS + 1)
#define BUCKETS BIT(21)
_Static_assert(FEWEST_HITM_RETURNS <= FEWEST_TIMER_RETURNS, "no line that counts is held");

struct line_bucket {
	uint32_t latest : 28; /* Enough for BUCKETS * MOST_HELD. */
	uint32_t count : 4;   /* It stops at MOST_HELD + 1. */
};

#define SPACE_PHYSICAL (-2)
#define SPACE_KERNEL (-3)
#define SPACE_OF_FIRST_FILE (-4) /* And downwards, by the id of the backing object. */

/*
 * The inode says which memory it is, whatever the name. A System V segment has its id there, which
 * may also be the number of a real inode. With no inode, only a file that is still there is known.
 */
static struct pmukit_error *find_backing(struct sharing *sharing, const struct binary *binary,
                                         int32_t *space)
{
	const struct inode_id *inode = &binary->inode;
	bool has_inode = inode->major || inode->minor;
	bool goes_by_name = !has_inode || skip_prefix(binary->path, "/SYSV");
	uint64_t key[] = { inode->major, inode->minor, inode->number,
		           goes_by_name ? (uintptr_t)binary : 0 };
	uint32_t id;

	if (!has_inode && has_suffix(binary->path, " (deleted)"))
		return NULL;
	TRY(intern_add(&sharing->backing_keys, key, sizeof(key), &id));
	*space = SPACE_OF_FIRST_FILE - (int32_t)id;
	return NULL;
}

static struct pmukit_error *find_line(struct sharing *sharing, const struct memory_access *access,
                                      struct line_key *key)
{
	const struct sample *sample = access->sample;
	const struct mapping *shared = access->shared_file;

	*key = (struct line_key){ access->operand.address, sample->pid, access->method };
	if (access->method == ACCESS_HARDWARE && sample->physical_address) {
		key->address = sample->physical_address;
		key->space = SPACE_PHYSICAL;
	} else if (access->place.object->kind == OBJECT_KERNEL) {
		key->space = SPACE_KERNEL;
	} else if (shared) {
		TRY(find_backing(sharing, shared->binary, &key->space));
		if (key->space == sample->pid)
			sharing->coverage.unidentified++;
		else
			key->address += shared->file_offset - shared->start;
		sharing->coverage.in_shared_memory++;
	} else if (access->place.object->kind == OBJECT_UNKNOWN) {
		sharing->coverage.unidentified++;
	}
	key->address &= ~(uint64_t)(sharing->line_size - 1);
	return NULL;
}

/* With no instruction to say how wide the access was, it reaches to the end of its field. */
static uint16_t size_in_line(const struct memory_access *access, unsigned room)
{
	const struct data_place *place = &access->place;
	uint64_t into_field = access->operand.address - place->field_start;
	uint64_t size = access->operand.size;

	if (!size && place->field && into_field < place->field_size)
		size = place->field_size - into_field;
	return MIN(size, room);
}

static struct pmukit_error *add_use(struct sharing *sharing, const struct use_key *key,
                                    const struct line_sample *seen)
{
	uint32_t line;

	TRY(intern_add(&sharing->line_keys, &key->line, sizeof(key->line), &line));
	if (line == sharing->histories.count)
		TRY(vector_push(
			&sharing->histories,
			(struct line_history){ .method = key->line.method, .first_use = NO_USE }));

	struct line_history *history = &sharing->histories.items[line];
	struct line_use use = {
		.key = *key,
		.line = line,
		.next = history->first_use,
		.thread = seen->thread,
		.offset = key->offset,
		.size = seen->size,
		.address = seen->address,
		.first_sequence = seen->sequence,
	};

	history->first_use = sharing->uses.count;
	return vector_push(&sharing->uses, use);
}

static uint32_t window_of(const struct memory_access *access)
{
	if (access->method == ACCESS_HARDWARE)
		return HARDWARE_WINDOW_NS;

	uint64_t window = MIN(TIMER_WINDOW_PERIODS * access->sample->period, UINT32_MAX);

	return MAX(SHORTEST_TIMER_WINDOW_NS, window);
}

static bool is_threads_latest(const struct line_history *history, const struct recent_use *use)
{
	for (uint32_t i = 0; i < history->recent_count; i++)
		if (history->recent[i].tid == use->tid &&
		    history->recent[i].sequence > use->sequence)
			return false;
	return true;
}

/*
 * Compares a use that has just been updated with the line's recent ones, and puts it among them.
 * `own_sequence` is that of its access before, or 0 if that was long ago. Returns whether another
 * thread is at work in the line.
 */
static bool meet_others(struct sharing *sharing, const struct recent_use *now,
                        uint64_t own_sequence, uint64_t window, uint64_t unbroken_gap)
{
	struct line_use *use = &sharing->uses.items[now->use];
	struct line_history *history = &sharing->histories.items[use->line];
	struct recent_use *same = NULL, *oldest = history->recent;
	uint64_t other_sequence = 0, rival_sequence = 0, own_time = 0;
	bool overlaps = false, has_stayed = false;

	for (uint32_t i = 0; i < history->recent_count; i++) {
		struct recent_use *other = &history->recent[i];
		bool is_recent = now->time <= other->time + window;
		bool is_own = other->tid == now->tid;
		bool is_met =
			is_recent & !is_own & ((now->cpu == NO_ID) | (now->cpu != other->cpu));

		if (other->generation != now->generation && is_met)
			is_met = !is_reused_memory(use, &sharing->uses.items[other->use]);
		same = other->use == now->use ? other : same;
		oldest = other->sequence < oldest->sequence ? other : oldest;
		own_sequence = MAX(own_sequence, other->sequence * (is_recent & is_own));
		own_time = MAX(own_time, other->time * is_own);
		other_sequence = MAX(other_sequence, other->sequence * is_met);
		if (now->offset >= other->end || other->offset >= now->end)
			continue;
		overlaps |= is_met;
		if (is_met && is_threads_latest(history, other))
			rival_sequence = MAX(rival_sequence, other->sequence);
		has_stayed = has_stayed || (is_own && is_threads_latest(history, other));
	}
	if (!same && history->recent_count < RECENT_USES)
		same = &history->recent[history->recent_count++];
	*(same ?: oldest) = *now;

	/* The thread that a task has just left is recent for a while, but does not come between. */
	bool is_return = own_sequence && other_sequence > own_sequence;

	history->returns += is_return;
	if (is_return) {
		unsigned weight = now->time - own_time <= unbroken_gap ? UNBROKEN_RUN_WEIGHT : 1;

		use->returns += weight;
		use->stays += has_stayed ? weight : 0;
		use->rivalled += rival_sequence > own_sequence ? weight : 0;
	}
	use->concurrent += other_sequence != 0;
	use->overlaps += overlaps;
	return other_sequence;
}

/* The shortcut saves the intern table's three dependent loads, which were most of the time. */
static struct pmukit_error *find_use(struct sharing *sharing, const struct use_key *key,
                                     const struct line_sample *seen, uint32_t *id)
{
	if (!sharing->shortcuts)
		TRY_ALLOC(sharing->shortcuts = ARENA_NEW(&sharing->arena, uint32_t, SHORTCUTS));

	uint32_t *shortcut = &sharing->shortcuts[hash_bytes(key, sizeof(*key)) % SHORTCUTS];

	*id = *shortcut;
	if (*id < sharing->uses.count && !memcmp(&sharing->uses.items[*id].key, key, sizeof(*key)))
		return NULL;
	TRY(intern_add(&sharing->use_keys, key, sizeof(*key), id));
	*shortcut = *id;
	return *id == sharing->uses.count ? add_use(sharing, key, seen) : NULL;
}

static void count_access(struct sharing_counts *counts, const struct line_sample *seen,
                         bool is_concurrent)
{
	counts->samples++;
	counts->reads += seen->reads;
	counts->writes += seen->writes;
	counts->weight += seen->line.method == ACCESS_TIMER ? is_concurrent : seen->is_hitm;
	if (!seen->is_hitm)
		return;
	if (seen->is_on_chip)
		counts->hitm_on_chip++;
	else if (seen->is_other_socket)
		counts->hitm_other_socket++;
	else
		counts->hitm_local++;
}

/* The usual gap is updated last, so that a pause before a hand-off does not widen its window. */
static uint64_t widen_window(struct line_history *history, const struct line_sample *seen)
{
	uint64_t window = MIN(TIMER_WINDOW_PERIODS * history->usual_gap, LONGEST_TIMER_WINDOW_NS);

	if (history->time && seen->time > history->time)
		history->usual_gap = (3 * history->usual_gap +
		                      MIN(seen->time - history->time, LONGEST_TIMER_WINDOW_NS)) /
		                     4;
	history->time = seen->time;
	return seen->line.method == ACCESS_TIMER && seen->is_parallel ? MAX(window, seen->window)
	                                                              : seen->window;
}

static struct pmukit_error *follow(struct sharing *sharing, const struct line_sample *seen)
{
	struct use_key key = {
		.line = seen->line,
		.tid = seen->thread.tid,
		.frame = seen->frame,
		.object = seen->place.object->id,
		.offset = seen->address & (sharing->line_size - 1),
	};
	uint32_t id;

	TRY(find_use(sharing, &key, seen, &id));

	struct line_use *use = &sharing->uses.items[id];
	uint64_t window = widen_window(&sharing->histories.items[use->line], seen);
	uint64_t own_sequence = seen->time <= use->time + window ? use->sequence : 0;
	struct recent_use now = {
		.time = seen->time,
		.sequence = seen->sequence,
		.generation = seen->place.generation,
		.use = id,
		.tid = key.tid,
		.cpu = seen->cpu,
		.offset = use->offset,
		.end = use_end(use),
	};

	use->time = seen->time;
	use->sequence = seen->sequence;
	use->place = seen->place;

	/* A period and a half. */
	uint64_t unbroken_gap = (uint64_t)seen->window * 3 / 2 / TIMER_WINDOW_PERIODS;

	count_access(&use->counts, seen,
	             meet_others(sharing, &now, own_sequence, window, unbroken_gap));
	return NULL;
}

static struct pmukit_error *follow_held(struct sharing *sharing, uint32_t latest, unsigned count)
{
	const struct line_sample *seen = &sharing->held.items[latest];

	if (count > 1)
		TRY(follow_held(sharing, seen->earlier, count - 1));
	return follow(sharing, seen);
}

struct pmukit_error *sharing_count_waiting(struct sharing *sharing)
{
	struct line_bucket *bucket = TAKE(sharing->waiting_bucket);
	struct line_sample *seen = sharing->waiting;

	if (!bucket)
		return NULL;
	if (bucket->count < MOST_HELD) {
		seen->earlier = bucket->latest;
		*bucket = (struct line_bucket){ sharing->held.count, bucket->count + 1 };
		return vector_push(&sharing->held, *seen);
	}
	if (bucket->count == MOST_HELD)
		TRY(follow_held(sharing, bucket->latest, bucket->count++));
	return follow(sharing, seen);
}

/* A line_sample waits for the next one, by when its bucket has reached the cache. */
static struct pmukit_error *add_line_sample(struct sharing *sharing, const struct line_sample *seen)
{
	if (!sharing->buckets) {
		TRY_ALLOC(sharing->waiting = ARENA_NEW(&sharing->arena, struct line_sample, 1));
		TRY_ALLOC(sharing->buckets = calloc(BUCKETS, sizeof(*sharing->buckets)));
	}

	struct line_bucket *bucket =
		&sharing->buckets[hash_bytes(&seen->line, sizeof(seen->line)) % BUCKETS];

	__builtin_prefetch(bucket, 1);
	TRY(sharing_count_waiting(sharing));
	*sharing->waiting = *seen;
	sharing->waiting_bucket = bucket;
	return NULL;
}

/* Returns whether another thread has just been sampled on another CPU. */
static bool note_coverage(struct sharing_coverage *coverage, const struct memory_access *access)
{
	const struct sample *sample = access->sample;
	struct running_thread now = { sample->time, sample->pid, sample->tid, sample->cpu };
	struct running_thread *latest = &coverage->latest, *other = &coverage->elsewhere;

	if (latest->time) {
		coverage->has_threads |= now.tid != latest->tid;
		coverage->has_processes |= now.pid != latest->pid;
		if (now.cpu == NO_ID ? now.tid != latest->tid : now.cpu != latest->cpu)
			*other = *latest;
	}
	*latest = now;

	bool is_parallel =
		other->time && other->tid != now.tid && now.time <= other->time + window_of(access);

	coverage->parallel += is_parallel;
	coverage->loads += access->method == ACCESS_HARDWARE && !access->source->is_store;
	coverage->with_snoop += strcmp(access->source->snoop, "N/A") != 0;
	return is_parallel;
}

struct pmukit_error *sharing_count(void *context, const struct memory_access *access)
{
	if (access->is_filtered_out)
		return NULL;

	struct sharing *sharing = context;
	const struct sample *sample = access->sample;
	enum recovery_outcome outcome = access->operand.outcome;
	bool is_parallel = note_coverage(&sharing->coverage, access);

	sharing->samples++;
	sharing->samples_by_method[access->method]++;
	sharing->with_source += access->method == ACCESS_HARDWARE && access->source->is_known;
	if (sharing->counts_sources && access->method == ACCESS_HARDWARE)
		sharing_count_source(sharing, access);
	sharing->with_hitm += access->source->is_hitm;
	sharing->unresolved += access->method == ACCESS_TIMER &&
	                       (outcome == RECOVERED_BASE || outcome == RECOVERED_UNKNOWN);
	if (outcome != RECOVERED_EXACT || access->method == ACCESS_FIRST_TOUCH)
		return NULL;

	unsigned offset = access->operand.address & (sharing->line_size - 1);
	struct line_sample seen = {
		.address = access->operand.address,
		.time = sample->time,
		.sequence = sharing->samples,
		.place = access->place,
		.thread = { .pid = sample->pid, .tid = sample->tid, .comm = access->task->comm },
		.cpu = sample->cpu,
		.frame = access->frame,
		.window = window_of(access),
		.size = size_in_line(access, sharing->line_size - offset),
		.reads = access->operand.reads,
		.writes = access->operand.writes || access->operand.is_locked,
		.is_parallel = is_parallel,
		.is_hitm = access->source->is_hitm,
		.is_on_chip = access->source->is_on_chip,
		.is_other_socket = access->source->is_other_socket,
	};

	TRY(find_line(sharing, access, &seen.line));
	return add_line_sample(sharing, &seen);
}
