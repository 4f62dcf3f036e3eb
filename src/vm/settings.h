// What a host decides about an interpreter as it makes one. The gate keeps a copy, which never changes.
#pragma once

#include "model/thread.h"
#include "ouro.h"

// The flags of the command line are in `settings->flags`; what is granted is the gate's business.
const OuroConfig *vm_settings(const VM *vm);
