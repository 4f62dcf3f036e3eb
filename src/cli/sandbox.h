// The kernel's wall around `--sandbox`, behind that of the interpreter. See docs/sandbox.md.
#pragma once

#include "ouro.h"

// Each confines the process for good, and does nothing where the kernel lacks the means.
void sandbox_confine_files(const OuroConfig *config);
void sandbox_confine_system_calls(void);

// Ends the process with `status` after that many seconds, whatever it is doing.
void sandbox_set_last_resort(double seconds, int status);
