/* A function's instructions, each with its source and its share of the samples. */
#pragma once

#include "memory/accesses.h"
#include "profile/profile.h"
#include "symbol/source_text.h"

#define JUMP_LANES 6

struct annotated_instruction {
	uint64_t address; /* In the binary's own addresses, or where a JIT put it. */
	uint64_t target;  /* Of a direct jump or call; otherwise 0. */
	const char *text;
	struct weight weight;
	/* Jumps within the function, drawn in ASCII beside it. */
	char lanes[JUMP_LANES + 2];
	bool is_jump_target, never_falls_through;
	bool is_likely_cause; /* Of the next one's samples, which skidded. */

	/* Any of these may be NULL. */
	const char *file, *source_text;
	const char *inlined_function;
	const char *data; /* The field or variable that it touches. */
	unsigned line;
	bool starts_line; /* The one before it has another source. */

	/* From memory samples. */
	const char *level;   /* The commonest. */
	double mean_latency; /* 0 if there is none. */
};

/* Zero it. It points into its annotator. */
struct annotation {
	const char *name, *event_name;
	struct binary *binary;
	const struct symbol *symbol;
	struct weight weight;
	uint64_t event_period; /* Of the whole event. */
	VECTOR(struct annotated_instruction) instructions;
	size_t hottest;
	bool skids;
	struct arena arena;
};

void annotation_free(struct annotation *annotation);

/* What annotations share. Set the first three members and zero the rest. */
struct annotator {
	struct analysis *analysis;
	struct profile *profile;
	struct notices *notices;

	struct source_texts sources;
	struct recovery *recovery;
	struct object_store *objects;
	struct arena arena;
};

void annotator_free(struct annotator *annotator);

/* The place must be from a snapshot of that profile. */
MUST_CHECK struct pmukit_error *annotate(struct annotator *annotator, const struct place *place,
                                         uint32_t event, struct thread_choice threads,
                                         struct annotation *annotation);

/* Only the instructions, with no samples. The frame needs a symbol. */
MUST_CHECK struct pmukit_error *annotate_code(struct annotator *annotator,
                                              const struct frame *frame,
                                              struct annotation *annotation);
/* Whether its samples tend to land after the instruction that caused them. */
bool event_skids(const struct recording_header *header, const struct perf_event_attr *attr);

struct annotations VECTOR_OF(struct annotation);

/* Adds cache levels and latencies, if the samples have them. It reads the recording again. */
MUST_CHECK struct pmukit_error *annotations_add_memory(struct annotator *annotator,
                                                       const struct symbol_options *options,
                                                       const struct filter *filter,
                                                       struct annotations *annotations);

/* NULL if no instruction starts at that address. */
struct annotated_instruction *annotation_find(const struct annotation *annotation,
                                              uint64_t address);
/* The instruction that holds an address as a location has it, or NULL. */
struct annotated_instruction *annotation_locate(const struct annotation *annotation,
                                                uint64_t address);
/* What is known of its data and of skid, for people. */
void add_instruction_remarks(struct text *text, const struct annotated_instruction *instruction);
