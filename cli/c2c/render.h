/* The forms of `c2c report`, on standard output. */
#pragma once

#include "sharing/sharing.h"

MUST_CHECK struct pmukit_error *c2c_print_text(const struct sharing *sharing);
MUST_CHECK struct pmukit_error *c2c_print_csv(const struct sharing *sharing);
void c2c_print_json(const struct sharing *sharing);

/* Those of the JSON form, into an open object. */
struct json_writer;
void c2c_put_members(struct json_writer *json, const struct sharing *sharing);
