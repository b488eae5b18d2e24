#include "report/task_tree.h"

#include "output/escape.h"
#include "profile/replay.h"

/* A long chain of forks would otherwise print the square of its length. */
#define DEEPEST_INDENT 64

void task_tree_free(struct task_tree *tree)
{
	vector_free(&tree->tasks);
	vector_free(&tree->latest);
	intern_table_free(&tree->tids);
}

static struct pmukit_error *add_task(struct task_tree *tree, struct listed_task task)
{
	uint32_t id;

	TRY(intern_add(&tree->tids, &task.tid, sizeof(task.tid), &id));
	if (id == tree->latest.count)
		TRY(vector_push(&tree->latest, 0));
	tree->latest.items[id] = tree->tasks.count;
	return vector_push(&tree->tasks, task);
}

static struct pmukit_error *find_task(struct task_tree *tree, int32_t pid, int32_t tid,
                                      uint32_t *index)
{
	uint32_t id;

	if (intern_find(&tree->tids, &tid, sizeof(tid), &id)) {
		*index = tree->latest.items[id];
		return NULL;
	}
	*index = tree->tasks.count;
	return add_task(tree, (struct listed_task){ pid, tid, .parent_tid = NO_ID });
}

static struct pmukit_error *see_record(void *context, const struct replayed_record *record,
                                       const struct task_view *origin)
{
	struct task_tree *tree = context;
	const struct task_record *change = &record->change;
	uint32_t index;

	if (change->kind != TASK_FORK && change->kind != TASK_COMM)
		return NULL;
	if (change->kind == TASK_FORK && change->tid) {
		TRY(find_task(tree, change->parent_pid, change->parent_tid, &index));
		TRY(add_task(tree, (struct listed_task){ change->pid, change->tid,
		                                         change->parent_tid, .parent = index }));
	}
	TRY(find_task(tree, change->pid, change->tid, &index));
	tree->tasks.items[index].comm = tasks_view(tree->analysis->tasks, &tree->views, change->pid,
	                                           change->tid, origin->time)
	                                        ->comm;
	return NULL;
}

static int compare_tids(const void *left, const void *right, void *context)
{
	const struct listed_task *tasks = context;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return COMPARE(tasks[a].tid, tasks[b].tid) ?: COMPARE(a, b);
}

static int compare_places(const void *a, const void *b)
{
	return COMPARE(((const struct listed_task *)a)->place,
	               ((const struct listed_task *)b)->place);
}

/* Depth first, with siblings by tid. A task follows its parent and its earlier siblings' trees. */
static struct pmukit_error *put_in_order(struct task_tree *tree)
{
	struct listed_task *tasks = tree->tasks.items;
	size_t count = tree->tasks.count;
	AUTO_FREE uint32_t *by_tid = calloc(count, sizeof(*by_tid));
	AUTO_FREE uint32_t *placed_below = calloc(count, sizeof(*placed_below));

	TRY_ALLOC(by_tid && placed_below);
	for (size_t i = count - 1; i; i--) {
		by_tid[i] = i;
		tasks[tasks[i].parent].tree_size += ++tasks[i].tree_size;
	}
	qsort_r(by_tid + 1, count - 1, sizeof(*by_tid), compare_tids, tasks);
	for (size_t i = 1; i < count; i++) {
		struct listed_task *task = &tasks[by_tid[i]];

		task->place = 1 + placed_below[task->parent];
		placed_below[task->parent] += task->tree_size;
	}
	for (size_t i = 1; i < count; i++) {
		tasks[i].place += tasks[tasks[i].parent].place;
		tasks[i].depth = tasks[tasks[i].parent].depth + 1;
	}
	vector_sort(&tree->tasks, compare_places);
	return NULL;
}

struct pmukit_error *task_tree_read(struct task_tree *tree, struct analysis *analysis)
{
	tree->analysis = analysis;
	TRY(add_task(tree, (struct listed_task){ .parent_tid = NO_ID, .comm = "swapper" }));
	TRY(analysis_replay_all(analysis, &(struct replay_visitor){ .record = see_record,
	                                                            .context = tree,
	                                                            .retires_tasks = true }));
	return put_in_order(tree);
}

struct pmukit_error *task_tree_write(const struct task_tree *tree, const struct filter *filter,
                                     const struct notices *notices, const struct output *output)
{
	static const struct table_column columns[] = {
		{ .name = "pid", .kind = COLUMN_INTEGER },
		{ .name = "tid", .kind = COLUMN_INTEGER },
		{ .name = "ppid", .kind = COLUMN_INTEGER },
		{ .name = "comm" },
	};
	AUTO_TABLE struct table table = TABLE(columns);
	bool is_text = output->format == FORMAT_TABLE;
	char buffer[COMM_BUFFER_SIZE];

	if (is_text)
		fprintf(output->stream, "# %8s %8s %8s  comm\n", "pid", "tid", "ppid");
	vector_for_each(task, &tree->tasks) {
		const char *comm =
			task_comm(&(struct task_view){ task->comm, .tid = task->tid }, buffer);

		if (!filter_keeps_thread(filter, comm, task->pid, task->tid))
			continue;
		if (is_text) {
			fprintf(output->stream, "  %8d %8d %8d |%*s", task->pid, task->tid,
			        task->parent_tid, (int)MIN(task->depth, DEEPEST_INDENT), "");
			print_visible(output->stream, comm);
			putc('\n', output->stream);
			continue;
		}
		table_add_int(&table, task->pid);
		table_add_int(&table, task->tid);
		table_add_known(&table, task->parent_tid != NO_ID, task->parent_tid);
		table_add(&table, task->comm);
	}
	table.name = "tasks";
	table.notices = notices;
	return is_text ? NULL : table_write(&table, output);
}
