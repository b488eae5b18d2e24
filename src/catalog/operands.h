/* The names that a metric's formula needs, found without parsing it. */
#pragma once

#include "base/text.h"

/*
 * Replaces `name` with the next event or metric at `*formula`, less its PMU, terms and modifiers.
 * It passes over what only a live machine can judge: events of other PMUs' drivers, and raw terms.
 */
bool formula_next_operand(const char **formula, struct text *name);
