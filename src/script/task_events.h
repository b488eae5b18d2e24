/* Records that are no samples: tasks, mappings and context switches, in the words of perf 6.12. */
#pragma once

#include "base/text.h"
#include "profile/replay.h"
#include "script/script.h"

struct task_event {
	const char *name;
	const struct replayed_record *record;
	struct sample origin;         /* Only its event, time, CPU and ids. */
	const struct task_view *task; /* The thread that it is about. */
};

/* Such as "PERF_RECORD_COMM"; NULL unless the settings show records of that type. */
const char *task_event_name(const struct script_settings *settings, uint32_t type);
/* What follows the name. It may hold control characters. */
void task_event_add_details(struct text *out, const struct replayed_record *record);
