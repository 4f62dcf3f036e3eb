// What `os.wait4` needs of the `resource` module.
#pragma once

#include <sys/resource.h>

#include "model/value.h"

Value resource_usage_new(Thread *t, const struct rusage *usage);
