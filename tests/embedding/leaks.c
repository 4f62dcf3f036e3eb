// The leak check, which all the other tests rely on.
#include "api/api.h"
#include "host.h"

TEST(the_leak_check_finds_a_leak) {
    Ouro *o = ouro_new(&(OuroConfig){.x_options = (const char *[]){"leaks", NULL}});
    retain(handle_peek(&o->caller, ouro_eval(o, "object()")));
    CHECK(ouro_finish(o) && ouro_free(o) == 1);
}
