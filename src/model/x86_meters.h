/* The msr, power and cstate PMUs of each kind of x86 CPU, for `known_cpu.meters`. */
#pragma once

#include "model/family.h"

extern const struct family_unit nehalem_meters[], bridge_meters[], early_server_meters[],
	haswell_meters[], skylake_meters[], skylake_server_meters[], ice_lake_meters[],
	rocket_lake_meters[], ice_lake_server_meters[], sapphire_rapids_meters[],
	granite_rapids_meters[], alder_lake_meters[], arrow_lake_meters[], lunar_lake_meters[],
	bonnell_meters[], silvermont_meters[], knights_meters[], goldmont_meters[],
	tremont_meters[], sierra_forest_meters[], grand_ridge_meters[], zen_meters[];
