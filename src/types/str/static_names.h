// What tools/generate/names.py writes, and what that calls.
#pragma once

#include "types/str.h"

// The interned strs that all VMs share, by hash. An entry is a str's distance from the table, or 0.
extern int32_t static_str_table[];
extern const size_t static_str_table_mask;

void define_static_names(void);
void define_static_name(char *storage, const char *text, size_t size);
