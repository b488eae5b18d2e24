/* Follows the pointer that a call gives, along every path from there to the function's end. */
#pragma once

#include "recovery/recovery.h"
#include "recovery/x86_function.h"

MUST_CHECK struct pmukit_error *x86_follow_result(const struct x86_function *function,
                                                  const struct x86_image *image,
                                                  uint64_t return_address,
                                                  struct call_result *result);
