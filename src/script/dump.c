#include "script/dump.h"

#include "output/escape.h"
#include "output/padded.h"
#include "script/hardware.h"
#include "script/task_events.h"
#include <endian.h>
#include <inttypes.h>

#define BYTES_IN_A_LINE 16

static void add_bytes(struct text *out, const uint8_t *record, size_t size)
{
	text_printf(out, ".\n. ... raw event: size %zu bytes\n", size);
	for (size_t line = 0; line < size; line += BYTES_IN_A_LINE) {
		size_t end = MIN(size, line + BYTES_IN_A_LINE),
		       missing = line + BYTES_IN_A_LINE - end;

		text_printf(out, ".  %04zx: ", line);
		for (size_t i = line; i < end; i++) {
			text_add_char(out, ' ');
			text_add_hex(out, record[i], 2, '0');
		}
		text_add_repeated(out, ' ', 3 * missing + 2);
		for (size_t i = line; i < end; i++)
			text_add_char(out, (char)(record[i] >= ' ' && record[i] <= '~' ? record[i]
			                                                               : '.'));
		text_add_repeated(out, ' ', missing);
		text_add_char(out, '\n');
	}
	text_add_char(out, '\n');
}

static void add_stacks(struct text *out, const struct sample *sample)
{
	uint64_t type = sample->event->attr.sample_type;

	if (type & PERF_SAMPLE_CALLCHAIN)
		text_printf(out, "... FP chain: nr:%u\n", sample->callchain_size);
	for (uint32_t i = 0; i < sample->callchain_size; i++)
		text_printf(out, "..... %2u: %016" PRIx64 "\n", i, (uint64_t)sample->callchain[i]);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		text_printf(out, "... branch stack: nr:%u\n", sample->branch_count);
	for (size_t i = 0; i < sample->branch_count; i++) {
		const unaligned_u64 *branch = &sample->branches[i * WORDS_PER_BRANCH];
		uint64_t flags = branch[2];

		text_printf(
			out, "..... %2zu: %016" PRIx64 " -> %016" PRIx64 " %u cycles %c%c%c%c\n", i,
			(uint64_t)branch[0], (uint64_t)branch[1], (unsigned)(flags >> 4 & 0xffff),
			flags & BIT(0) ? 'M' : ' ', flags & BIT(1) ? 'P' : ' ',
			flags & BIT(3) ? 'A' : ' ', flags & BIT(2) ? 'T' : ' ');
	}
}

static void add_sample(struct text *out, const struct analysis *analysis,
                       const struct sample *sample)
{
	uint64_t type = sample->event->attr.sample_type, rise;
	const struct recorded_event *member;

	text_printf(out, "(IP, 0x%x): %d/%d: %#" PRIx64 " period: %" PRIu64 " addr: %#" PRIx64 "\n",
	            sample->misc, sample->pid, sample->tid, sample->ip, sample->period,
	            sample->address);
	add_stacks(out, sample);
	if (sample->registers) {
		text_add(out, "... user regs:");
		script_add_registers(out, analysis->header->arch, sample, SCRIPT_REGISTERS);
		text_add_char(out, '\n');
	}
	if (type & PERF_SAMPLE_STACK_USER)
		text_printf(out, "... ustack: size %u\n", sample->stack_size);
	if (type & PERF_SAMPLE_WEIGHT_TYPE)
		text_printf(out, "... weight: %" PRIu64 "\n", sample->weight);
	if (type & PERF_SAMPLE_DATA_SRC)
		text_printf(out, " . data_src: 0x%" PRIx64 "\n", sample->data_source);
	if (type & PERF_SAMPLE_PHYS_ADDR)
		text_printf(out, " .. phys_addr: 0x%" PRIx64 "\n", sample->physical_address);
	for (uint32_t i = 0; i < sample->read_count; i++) {
		if (!sample_read_value(analysis->recording, sample, i, &member, &rise))
			continue;
		text_add(out, "... ");
		text_add_visible(out, analysis->event_names[member->index]);
		text_printf(out, " rose by %" PRIu64 "\n", rise);
	}
}

struct pmukit_error *dump_record(struct text *out, const struct analysis *analysis,
                                 const struct window *window, const uint8_t *record)
{
	struct replayed_record other = { record_header(record), .bytes = record };
	struct window_mark mark = { record - window->bytes, other.header.type };
	uint64_t offset = window->offset + (window->was_compressed ? 0 : mark.position);
	bool is_sample = mark.type == PERF_RECORD_SAMPLE;
	struct sample sample = { 0 };

	TRY(is_sample ? sample_decode(analysis->recording, window, record, &sample)
	              : task_record_decode(analysis->recording, window, &mark, &other.change));

	struct sample_id id =
		is_sample ? (struct sample_id){ sample.event, sample.time, .cpu = sample.cpu }
			  : record_sample_id(analysis->recording, record);

	text_printf(out, "\n%#" PRIx64 "@", offset);
	text_add_visible(out, window->source);
	text_printf(out, " [%#x]: event: %u\n", other.header.size, mark.type);
	/* The reader has rewritten the others, so they are no longer the file's bytes. */
	if (analysis->header->big_endian == (BYTE_ORDER == BIG_ENDIAN) && !sample.read_count)
		add_bytes(out, record, other.header.size);
	if (id.cpu != NO_ID)
		text_printf(out, "%d ", id.cpu);
	if (id.event->attr.sample_type & PERF_SAMPLE_TIME)
		text_printf(out, "%" PRIu64 " ", id.time);
	text_printf(out, "%#" PRIx64 " [%#x]: PERF_RECORD_%s", offset, other.header.size,
	            record_type_name(mark.type) ?: "UNKNOWN");
	if (is_sample) {
		add_sample(out, analysis, &sample);
		return text_check(out);
	}

	size_t start = out->length;

	task_event_add_details(out, &other);
	text_make_visible(out, start);
	text_add_char(out, '\n');
	return text_check(out);
}

void dump_sample_origin(struct text *out, const struct sample *sample, const struct task_view *task)
{
	const struct mapping *mapping = task_find(task, sample->cpumode, sample->ip);
	char buffer[COMM_BUFFER_SIZE];

	text_add(out, " ... thread: ");
	text_add_visible(out, task_comm(task, buffer));
	text_printf(out, ":%d\n ...... dso: ", sample->tid);
	text_add_visible(out, mapping ? mapping->binary->path : "<not found>");
	text_add_char(out, '\n');
}
