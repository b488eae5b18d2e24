/* Why something cannot be measured, and what to do about it. `doctor` shows the two apart. */
#pragma once

#include "base/text.h"

/* Zero-initialise it. Neither text has a line end, and the fix may be empty. */
struct diagnosis {
	struct text cause, fix;
};

static inline void diagnosis_free(struct diagnosis *diagnosis)
{
	text_free(&diagnosis->cause);
	text_free(&diagnosis->fix);
}

#define AUTO_DIAGNOSIS AUTO(diagnosis_free)

static inline MUST_CHECK struct pmukit_error *diagnosis_check(const struct diagnosis *diagnosis)
{
	return text_check(&diagnosis->cause) ?: text_check(&diagnosis->fix);
}

/* Appends "cause; fix". */
static inline void text_add_diagnosis(struct text *text, const struct diagnosis *diagnosis)
{
	text_printf(text, "%s%s%s", text_string(&diagnosis->cause),
	            diagnosis->fix.length ? "; " : "", text_string(&diagnosis->fix));
	text->failed |= diagnosis->cause.failed || diagnosis->fix.failed;
}
