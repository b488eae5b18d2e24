/*
 * Every stack, by thread and slice of time, packed so that a page can count any selection exactly.
 * web/profile.js reads it.
 */
#pragma once

#include "output/json.h"
#include "profile/sort_keys.h"

/* A function, a command or a wait's state. */
struct page_frame {
	const char *name, *binary, *kind;
	uint32_t spot; /* The one with no line. */
	float share; /* Of the events that have been put, with its callees. Recursion adds to it. */
};

/* Where a sample was taken or a call was made: a frame, and perhaps a line and an instruction. */
struct page_spot {
	uint32_t frame;
	uint32_t file; /* In `files`, plus one; 0 if there is no line. */
	uint32_t line;
	uint32_t instruction; /* Its index in its function, plus one; 0 if that is not listed. */
	uint32_t site;        /* One of those that it stands for, if it has a line. */
};

/* A parent comes before its children, and the root, which stands for all, is the first. */
struct page_node {
	uint32_t parent, label; /* Twice its spot, plus one for the end of a stack. */
	uint32_t depth, size, position;
	uint64_t period;
};

struct page_nodes VECTOR_OF(struct page_node);

/* One recording. Its arrays of ids hold each id plus one, and 0 until it is needed. */
struct page_side {
	const struct named_stacks *named;
	uint32_t *frame_of_place, *frame_of_command, *frame_of_state, *frame_of_binary;
	uint32_t *spot_of_sample, *spot_of_call, *instruction_of_site; /* By site. */
	float *share_of_place, *share_of_site; /* Of samples taken there, summed over the events. */
	bool *is_binary, *is_command;          /* By name. */
};

/* Zero it. Frames and spots have the same numbers in every event. */
struct page_stacks {
	struct page_side sides[2];
	size_t side_count;
	struct debug_info *debug; /* If set, spots have lines; the stacks must keep their frames. */
	struct sort_order order;  /* What the page's table is by. */
	uint64_t time_step;
	bool full_paths; /* Of source files. */
	bool has_trees;  /* Whether each event also gets those of flame.h. */

	VECTOR(struct page_frame) frames;
	VECTOR(struct page_spot) spots;
	struct intern_table frame_keys, files;
	struct word_table spot_ids; /* Plus one, of those with a line or an instruction. */
	struct source_frame_vector source;
	struct text key;
	struct arena arena;
};

static inline bool is_stack_end(const struct page_node *node)
{
	return node->label % 2;
}

static inline uint32_t frame_of_call(const struct page_stacks *stacks, const struct page_node *node)
{
	return stacks->spots.items[node->label / 2].frame;
}

/* With two, binaries and commands that only one of them has are taken for each other. */
MUST_CHECK struct pmukit_error *page_stacks_start(struct page_stacks *stacks,
                                                  const struct named_stacks *sides, size_t count);
void page_stacks_free(struct page_stacks *stacks);

/*
 * The member "stacks" of an open object, for one event of each side. A packed list is a string of
 * numbers in base 32, lowest digit first, in base64's letters; 32 is added to all but a last digit.
 *
 * "contexts": each is [side, command, tid, state, the texts of the order's keys of a stack...].
 * "nodes", packed: the tree of calls in preorder, whose roots are commands. Each has how many
 *     levels to go up before it, and twice its spot, plus one for the end of a stack. A caller has
 *     a node for each line that it calls from. In a difference, an end is at its charged_site().
 * "cells", packed: a context, a slice of time and a count, and then for each of that many stacks
 *     its node less the one before, and twice its samples. If its period is not "usual_period" for
 *     each sample, that is one more, and the period follows.
 */
MUST_CHECK struct pmukit_error *page_stacks_put_event(struct page_stacks *stacks,
                                                      const struct event_total *const *events,
                                                      struct json_writer *json);
/* After the events: "frames" of [name, binary, kind], "files", and packed "spots" of frame, file,
 * line and instruction. */
MUST_CHECK struct pmukit_error *page_stacks_put_names(const struct page_stacks *stacks,
                                                      struct json_writer *json);

void page_put_frame(struct json_writer *json, const struct page_frame *frame);

/* page_frames.c: the numbers of frames and spots. */
MUST_CHECK struct pmukit_error *page_frame_of_place(struct page_stacks *stacks,
                                                    struct page_side *side, uint32_t place,
                                                    uint32_t binary, uint32_t *frame);
MUST_CHECK struct pmukit_error *page_frame_of_command(struct page_stacks *stacks,
                                                      struct page_side *side, uint32_t name,
                                                      uint32_t *frame);
MUST_CHECK struct pmukit_error *page_frame_of_state(struct page_stacks *stacks,
                                                    struct page_side *side, uint32_t name,
                                                    uint32_t *frame);
MUST_CHECK struct pmukit_error *page_spot_of_sample(struct page_stacks *stacks,
                                                    struct page_side *side, uint32_t site,
                                                    uint32_t *spot);
MUST_CHECK struct pmukit_error *page_spot_of_call(struct page_stacks *stacks,
                                                  struct page_side *side, uint32_t site,
                                                  uint32_t *spot);
/* A path's number in `files`, plus one; 0 for NULL. */
MUST_CHECK struct pmukit_error *page_file_of_path(struct page_stacks *stacks, const char *path,
                                                  uint32_t *file);
