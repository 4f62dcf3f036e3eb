// Checkpoints and rollback.
#include <stdlib.h>

#include "host.h"

TEST(rollback_undoes_everything) {
    INTERPRETER(o, .grants = 0);
    CHECK(!ouro_rollback(o) && caught(o, "RuntimeError", "no checkpoint"));
    CHECK(runs(o,
               "import json, sys; items = [1]; large = bytearray(3 << 20); many = [[n] for n in "
               "range(40000)]") &&
          ouro_checkpoint(o));
    size_t used = ouro_memory_used(o);
    const char *const requests[] = {
        "items.append(2); json.dumps = None; import re; sys.setrecursionlimit(50); new = 1",
        "large[5] = 1; large.extend(bytes(9 << 20)); new = [str(n) for n in range(200000)]",
        "del large, many; new = bytes(50 << 20); del new; import gc; gc.collect()",
        "def f(n): return n + 1\nfor new in range(100000): f(new)\n__builtins__.len = None",
    };
    for (size_t i = 0; i < 8; i++) {
        CHECK(runs(o, requests[i % 4]) && ouro_rollback(o) && ouro_memory_used(o) == used);
        CHECK(gives(o, "json.dumps(items), len(large), large[5], many[-1], 'new' in dir()",
                    "('[1]', 3145728, 0, [39999], False)"));
    }
    CHECK(runs(o, requests[2]) && ouro_checkpoint(o) && ouro_rollback(o) &&
          raises(o, "large", "NameError", ""));
}

TEST(rollback_ends_newer_handles_only) {
    INTERPRETER(o, .grants = 0);
    OuroValue older = ouro_keep(o, ouro_eval(o, "[1]"));
    CHECK(ouro_checkpoint(o));
    OuroValue newer = ouro_dict(o);
    CHECK(ouro_call_method(o, older, "clear", NULL, 0) && ouro_rollback(o) && ouro_dict(o) &&
          shows(o, older, "[1]"));
    CHECK(!ouro_repr(o, newer) && caught(o, "ReferenceError", "has ended"));
}

TEST(rollback_follows_a_limit_and_keeps_the_limits) {
    INTERPRETER(o, .grants = OURO_GRANT_THREADS);
    CHECK(runs(o, "import _thread, time") && ouro_checkpoint(o));
    ouro_set_limits(o, &(OuroLimits){.memory = 4 << 20, .steps = 1000000});
    for (int i = 0; i < 2; i++) {
        CHECK(is_stopped(o, "x = []\nwhile True: x = [x]", OURO_ERROR_MEMORY) && ouro_rollback(o));
        CHECK(is_stopped(o, "while True: pass", OURO_ERROR_STEPS) && ouro_rollback(o));
        CHECK(runs(o, "_thread.start_new_thread(time.sleep, (1e6,))") && !ouro_checkpoint(o) &&
              caught(o, "RuntimeError", "threads"));
        CHECK(ouro_rollback(o) && gives(o, "_thread._count()", "0"));
    }
}

TEST(rollback_reseeds_random) {
    INTERPRETER(o, .grants = 0);
    CHECK(runs(o, "import random") && ouro_checkpoint(o) && ouro_rollback(o));
    int64_t first = ouro_to_int(o, ouro_eval(o, "random.getrandbits(62)"));
    CHECK(ouro_rollback(o) && ouro_to_int(o, ouro_eval(o, "random.getrandbits(62)")) != first);
}

static int releases;
static void count_release(void *bytes) {
    releases++;
    free(bytes);
}

static bool lend_as(Ouro *o, const char *name) {
    OuroScope scope = ouro_open_scope(o);
    bool is_set = ouro_set(o, OURO_MAIN, name, ouro_lend(o, calloc(1, 1), 1, false, count_release));
    ouro_close_scope(o, scope);
    return is_set;
}

TEST(an_older_resource_waits_for_the_checkpoint_to_go) {
    INTERPRETER(o, .grants = 0);
    releases = 0;
    CHECK(lend_as(o, "older") && ouro_checkpoint(o) && lend_as(o, "newer") && runs(o, "del older") &&
          releases == 0);
    CHECK(ouro_rollback(o) && releases == 1 && gives(o, "older[0]", "0") && runs(o, "del older") &&
          releases == 1);
    ouro_drop_checkpoint(o);
    CHECK(releases == 2);
}

TEST(an_open_file_refuses_a_checkpoint) {
    INTERPRETER(o, .grants = OURO_GRANT_FILES);
    CHECK(runs(o, "file = open('/dev/null')") && !ouro_checkpoint(o) &&
          caught(o, "RuntimeError", "open file"));
    CHECK(runs(o, "file.close()") && ouro_checkpoint(o));
    int64_t descriptor = ouro_to_int(o, ouro_eval(o, "(file := open('/dev/null')).fileno()"));
    CHECK(ouro_rollback(o) && ouro_to_int(o, ouro_eval(o, "open('/dev/null').fileno()")) == descriptor);
}
