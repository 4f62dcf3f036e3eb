// What text needs as a process starts and as a VM ends.
#pragma once

#include "model/value.h"

// Sets the hash key and builds the shared strs and bytes. Exactly once, before the first VM is made.
void str_start_process(uint64_t hash_seed);

// Releases the codec registry.
void codecs_finish(Thread *t);

// Frees the table of interned strs, which owns none of them.
void str_interned_finish(VM *vm);
Value str_list_interned(Thread *t);  // Those in the VM's table, which leaves out the static ones.
