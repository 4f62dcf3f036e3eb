// `_objects`: the facts that `ouro.objects` presents. Only `witness_operator` runs any Python code.
#pragma once

#include "modules/module.h"

// All the memory that belongs to the object alone: its cell, and any array or table that it points to.
size_t object_bytes(Value object);

// layout.c
extern const Method objects_layout_method, objects_reference_count_method, objects_references_method;
// rules.c
extern const Method objects_slots_method, objects_attribute_source_method, objects_witness_operator_method;
// heap.c
extern const Method objects_census_method, objects_instances_method, objects_chain_method;
extern const Method objects_held_from_outside_method, objects_pools_method;
