// The gate's table of resources, and the embedded library.
#include "vm/gate.h"

#include "unit.h"
#include "vm/library.h"
#include "vm/vm.h"

static void count_release(void *count) { ++*(int *)count; }

TEST(a_released_resource_is_gone_even_when_its_slot_is_used_again) {
    Thread *t = vm_new(true);
    int first_releases = 0;
    int second_releases = 0;
    CHECK(gate_start(t, &(OuroConfig){0}));
    ResourceId first = resource_add(t, &first_releases, count_release);
    resource_release(t->vm, first);
    ResourceId second = resource_add(t, &second_releases, count_release);
    resource_release(t->vm, first);
    CHECK(resource_get(t->vm, first) == NULL && resource_get(t->vm, second) == &second_releases);
    CHECK(first_releases == 1 && second_releases == 0);
    vm_free(t);
    CHECK(first_releases == 1 && second_releases == 1);
}

TEST(a_closed_gate_shows_the_library_and_no_other_file) {
    Thread *t = vm_new(true);
    struct stat status;
    CHECK(gate_start(t, &(OuroConfig){0}));
    CHECK(gate_stat(t, location_of(LIBRARY_FOLDER "/json"), &status, true) == 0 && S_ISDIR(status.st_mode));
    CHECK(gate_stat(t, location_of(LIBRARY_FOLDER "/jso"), &status, true) < 0 && errno == ENOENT);
    CHECK(gate_open(t, location_of(LIBRARY_FOLDER "/os.py"), O_WRONLY, 0) < 0 && errno == EROFS);
    CHECK(gate_stat(t, location_of("/"), &status, true) < 0 && errno == EACCES);
    vm_free(t);
}
