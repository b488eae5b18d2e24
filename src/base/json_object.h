/* json-c's parsed values, freed by scope with AUTO_POINTER(json_object_put). */
#pragma once

#include "base/macros.h"
#include <json.h>

DEFINE_AUTO_POINTER(json_object_put, struct json_object)
