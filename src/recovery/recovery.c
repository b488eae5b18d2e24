#include "recovery/recovery.h"
#include "base/intern.h"
#include "recovery/x86_result.h"
#include "recovery/x86_site.h"

/* By the number in the encoding, from asm/perf_regs.h. */
static const uint8_t perf_numbers[X86_REGISTERS] = { 0,  2,  3,  1,  7,  6,  4,  5,
	                                             16, 17, 18, 19, 20, 21, 22, 23 };

struct known_image {
	bool is_open;
	struct x86_image image;
};

struct recovery {
	struct analysis *analysis;
	VECTOR(struct known_image) images; /* By binary id. */
	struct intern_table function_keys, site_keys, operand_keys;
	VECTOR(struct x86_function) functions;
	VECTOR(struct x86_site) sites;
	VECTOR(struct x86_access) operands;
};

static bool samples_every_register(const struct recorded_event *event)
{
	array_for_each(number, perf_numbers)
		if (!(event->attr.sample_regs_user & BIT(*number)))
			return false;
	return true;
}

/* An unfinished recording names no architecture. Code of another one is then not read. */
static bool may_be_x86(const struct recording_header *header)
{
	return header->arch == ARCH_X86 || header->arch == ARCH_UNKNOWN;
}

bool recovery_applies(const struct recording_header *header, const struct recorded_event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	/* Other events stop at another distance from the access. */
	return may_be_x86(header) && attr->type == PERF_TYPE_SOFTWARE &&
	       (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
	        attr->config == PERF_COUNT_SW_TASK_CLOCK) &&
	       attr->sample_type & PERF_SAMPLE_REGS_USER && samples_every_register(event);
}

struct pmukit_error *recovery_create(struct analysis *analysis, struct recovery **recovery)
{
	TRY_ALLOC(*recovery = calloc(1, sizeof(**recovery)));
	(*recovery)->analysis = analysis;
	return NULL;
}

void recovery_free(struct recovery *recovery)
{
	if (!recovery)
		return;
	vector_for_each(known, &recovery->images)
		x86_image_free(&known->image);
	vector_for_each(function, &recovery->functions)
		x86_function_free(function);
	vector_for_each(site, &recovery->sites)
		x86_site_free(site);
	vector_free(&recovery->images);
	vector_free(&recovery->functions);
	vector_free(&recovery->sites);
	vector_free(&recovery->operands);
	intern_table_free(&recovery->function_keys);
	intern_table_free(&recovery->site_keys);
	intern_table_free(&recovery->operand_keys);
	free(recovery);
}

static struct pmukit_error *find_image(struct recovery *recovery, struct binary *binary,
                                       struct x86_image **image)
{
	while (recovery->images.count <= binary->id)
		TRY(vector_push(&recovery->images, (struct known_image){ 0 }));

	struct known_image *known = &recovery->images.items[binary->id];

	*image = &known->image;
	if (known->is_open)
		return NULL;
	known->is_open = true;
	TRY(binary_open(recovery->analysis->symbols, binary, PART_LOADED, &known->image.file));
	return x86_image_read(*image);
}

static struct pmukit_error *intern_place(struct intern_table *keys, const struct binary *binary,
                                         uint64_t place, uint32_t *id)
{
	uint64_t key[] = { binary->id, place };

	return intern_add(keys, key, sizeof(key), id);
}

/* `*function` stays NULL if nothing says where it starts. */
static struct pmukit_error *find_function(struct recovery *recovery, const struct mapping *mapping,
                                          struct x86_image *image, const struct location *location,
                                          struct x86_function **function)
{
	uint64_t start, size;
	uint32_t id;

	if (!x86_image_function(image, location->address, &start, &size)) {
		if (!location->symbol)
			return NULL;
		start = location->symbol->start;
		size = location->symbol->size;
	}
	TRY(intern_place(&recovery->function_keys, mapping->binary, start, &id));
	if (id == recovery->functions.count) {
		TRY(vector_push(&recovery->functions, (struct x86_function){ 0 }));
		TRY(x86_function_decode(vector_last(&recovery->functions), image, start, size));
	}
	*function = &recovery->functions.items[id];
	return NULL;
}

/*
 * In a fixed binary, table[i] has the table's address as its displacement. But table[i - 1] has an
 * address in the variable before it, so only one in an array's first element is trusted.
 */
static struct pmukit_error *check_fixed_base(struct recovery *recovery,
                                             const struct mapping *mapping, struct x86_site *site)
{
	const struct x86_address *address = &site->access.address;
	struct location data;

	TRY(locate_data(recovery->analysis->symbols, mapping, address->displacement, &data));
	if (data.symbol ? data.address - data.symbol->start >= address->scale ||
	                          data.symbol->size <= address->scale
	                : address->base == X86_NONE) {
		site->outcome = RECOVERED_UNKNOWN;
		site->why_unknown = "the instruction overwrote its address";
	}
	return NULL;
}

static struct pmukit_error *plan_site(struct recovery *recovery, const struct mapping *mapping,
                                      uint64_t ip, struct x86_site *site)
{
	struct x86_function *function = NULL;
	struct x86_image *image;
	struct location location;

	site->outcome = RECOVERED_UNKNOWN;
	site->why_unknown = x86_decoder_missing();
	if (site->why_unknown)
		return NULL;
	TRY(find_image(recovery, mapping->binary, &image));
	site->why_unknown = UNREADABLE_CODE;
	if (!image->sections.count)
		return NULL;
	TRY(locate_code(recovery->analysis->symbols, mapping, ip, &location));
	TRY(find_function(recovery, mapping, image, &location, &function));
	site->why_unknown = "the function's start is not known";
	if (!function)
		return NULL;
	TRY(x86_site_plan(site, function, location.address));
	if (site->outcome == RECOVERED_BASE && image->is_fixed)
		TRY(check_fixed_base(recovery, mapping, site));
	return NULL;
}

static const char *why_unusable(const struct sample *sample, const struct mapping *mapping,
                                uint64_t registers[X86_REGISTERS])
{
	if (sample->cpumode != PERF_RECORD_MISC_USER)
		return "in the kernel";
	if (sample->register_abi == PERF_SAMPLE_REGS_ABI_32)
		return "32-bit code";
	for (size_t i = 0; i < X86_REGISTERS; i++)
		if (!sample_register(sample, perf_numbers[i], &registers[i]))
			return "the sample has no registers";
	return mapping ? NULL : UNREADABLE_CODE;
}

struct pmukit_error *recover_access(struct recovery *recovery, const struct task_view *task,
                                    const struct sample *sample, struct recovered_access *access)
{
	const struct mapping *mapping = task_find(task, sample->cpumode, sample->ip);
	uint64_t registers[X86_REGISTERS];
	uint32_t id;

	*access =
		(struct recovered_access){ .outcome = RECOVERED_UNKNOWN,
		                           .why_unknown = why_unusable(sample, mapping, registers),
		                           .base_register = NO_REGISTER };
	if (access->why_unknown)
		return NULL;
	TRY(intern_place(&recovery->site_keys, mapping->binary,
	                 sample->ip - mapping->start + mapping->file_offset, &id));
	if (id == recovery->sites.count) {
		TRY(vector_push(&recovery->sites, (struct x86_site){ 0 }));
		TRY(plan_site(recovery, mapping, sample->ip, vector_last(&recovery->sites)));
	}
	x86_site_apply(&recovery->sites.items[id], sample->ip, registers, access);
	return NULL;
}

static struct pmukit_error *decode_operand(struct recovery *recovery, const struct mapping *mapping,
                                           uint64_t ip, struct x86_access *operand)
{
	struct x86_instruction instruction;
	struct x86_image *image;
	uint64_t address;

	TRY(find_image(recovery, mapping->binary, &image));
	if (!mapping_binary_address(recovery->analysis->symbols, mapping, ip, &address))
		return NULL;

	struct cursor bytes = x86_image_at(image, address);

	if (x86_decode(bytes.at, cursor_left(&bytes), address, &instruction))
		*operand = instruction.access;
	return NULL;
}

struct pmukit_error *describe_access_at(struct recovery *recovery, const struct task_view *task,
                                        uint64_t ip, struct recovered_access *access)
{
	const struct mapping *mapping = may_be_x86(recovery->analysis->header)
	                                        ? task_find(task, PERF_RECORD_MISC_USER, ip)
	                                        : NULL;
	uint32_t id;

	if (!mapping)
		return NULL;
	TRY(intern_place(&recovery->operand_keys, mapping->binary,
	                 ip - mapping->start + mapping->file_offset, &id));
	if (id == recovery->operands.count) {
		TRY(vector_push(&recovery->operands, (struct x86_access){ 0 }));
		TRY(decode_operand(recovery, mapping, ip, vector_last(&recovery->operands)));
	}
	if (recovery->operands.items[id].kind == X86_ONE_ACCESS)
		x86_describe_access(&recovery->operands.items[id], access);
	return NULL;
}

/* `*function` is NULL if the code cannot be decoded. */
static struct pmukit_error *function_at(struct recovery *recovery, const struct mapping *mapping,
                                        uint64_t ip, struct x86_image **image,
                                        struct location *location, struct x86_function **function)
{
	*function = NULL;
	if (!mapping || x86_decoder_missing() || !may_be_x86(recovery->analysis->header))
		return NULL;
	TRY(find_image(recovery, mapping->binary, image));
	if (!(*image)->sections.count)
		return NULL;
	TRY(locate_code(recovery->analysis->symbols, mapping, ip, location));
	return find_function(recovery, mapping, *image, location, function);
}

struct pmukit_error *find_companion_accesses(struct recovery *recovery,
                                             const struct mapping *mapping, uint64_t ip,
                                             struct distance_vector *distances)
{
	struct x86_function *function;
	struct x86_image *image;
	struct location location;

	TRY(function_at(recovery, mapping, ip, &image, &location, &function));
	return function ? x86_find_companions(function, location.address, distances) : NULL;
}

struct pmukit_error *follow_call_result(struct recovery *recovery, const struct mapping *mapping,
                                        uint64_t return_address, struct call_result *result)
{
	struct x86_function *function;
	struct x86_image *image;
	struct location location;

	*result = (struct call_result){ 0 };
	TRY(function_at(recovery, mapping, return_address - 1, &image, &location, &function));
	return function ? x86_follow_result(function, image, location.address + 1, result) : NULL;
}
