// The leak check, which all the other tests rely on.
#include "api/api.h"
#include "host.h"

TEST(the_leak_check_finds_a_leak) {
    Ouro *o = ouro_new(&(OuroConfig){.x_options = (const char *[]){"leaks", NULL}});
    retain(handle_peek(&o->caller, ouro_eval(o, "object()")));
    CHECK(ouro_finish(o) && ouro_free(o) == 1);
}

TEST(what_a_late_finaliser_uses_is_no_leak) {
    Ouro *o = ouro_new(&(OuroConfig){.x_options = (const char *[]){"leaks", NULL}});
    CHECK(ouro_run(o,
                   "import _codecs, sys\n"
                   "async def task(): pass\n"
                   "sys.never_awaited = task()\n"
                   "_codecs.register_error('holder', lambda error, never_awaited=task(): 0)"));
    CHECK(ouro_finish(o) && ouro_free(o) == 0);
}
