#pragma once

#include "annotate/annotation.h"
#include "browser/pane.h"

/* Instructions and source side by side, starting at the hottest. */
MUST_CHECK struct pmukit_error *browse_code(struct browser *browser,
                                            const struct annotation *annotation);
