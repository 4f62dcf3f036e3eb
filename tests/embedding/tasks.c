// Generators, coroutines and promises.
#include "host.h"

TEST(the_host_steps_a_generator) {
    INTERPRETER(o, .grants = 0);
    CHECK(runs(o, "def g():\n  x = yield 1\n  return x * 2"));
    OuroValue generator = ouro_eval(o, "g()"), result;
    CHECK(ouro_resume(o, generator, OURO_NONE, &result) == OURO_SUSPENDED && shows(o, result, "1"));
    CHECK(ouro_resume(o, generator, ouro_text(o, "ab"), &result) == OURO_FINISHED &&
          shows(o, result, "'abab'"));
    CHECK(ouro_resume(o, OURO_TRUE, OURO_NONE, &result) == OURO_FAILED && !result &&
          caught(o, "AttributeError", "send"));
}

TEST(a_coroutine_waits_for_a_promise) {
    INTERPRETER(o, .grants = 0);
    OuroValue promise = ouro_promise(o);
    CHECK(ouro_set(o, OURO_MAIN, "promise", promise));
    OuroValue routine =
        ouro_execute(o, ouro_compile(o, "x = await promise", NULL, OURO_MODE_ASYNC), OURO_MAIN);
    for (int i = 0; i < 2; i++) CHECK(ouro_resume(o, routine, OURO_NONE, NULL) == OURO_SUSPENDED);
    CHECK(ouro_resolve(o, promise, ouro_int(o, 5)) &&
          ouro_resume(o, routine, OURO_NONE, NULL) == OURO_FINISHED && gives(o, "x", "5"));
    CHECK(!ouro_resolve(o, promise, OURO_NONE) && caught(o, "RuntimeError", "already"));
    routine = ouro_execute(o, ouro_compile(o, "x = 6", NULL, OURO_MODE_ASYNC), OURO_MAIN);
    CHECK(gives(o, "x", "5") && ouro_resume(o, routine, OURO_NONE, NULL) == OURO_FINISHED &&
          gives(o, "x", "6"));
}

static int64_t read_clock(void *now, bool is_calendar) { return *(int64_t *)now; }

static bool discard(void *context, int stream, const char *bytes, size_t size) { return true; }

TEST(tasks_gather_promises_and_sleep_by_the_hosts_clock) {
    int64_t now = 0;
    INTERPRETER(o, .hooks = {.context = &now, .clock = read_clock, .write = discard});
    OuroValue a = ouro_promise(o), b = ouro_promise(o), result;
    CHECK(runs(o,
               "import asyncio\nasync def main(a, b): return await asyncio.gather(a, b, asyncio.sleep(2, "
               "'z'), return_exceptions=True)"));
    OuroValue task = ouro_spawn(o, ouro_call_method(o, OURO_MAIN, "main", LIST(a, b)));
    double wait;
    CHECK(ouro_poll(o, &wait) && wait == 2);
    now = 2000000000;
    CHECK(ouro_poll(o, &wait) && wait < 0 && ouro_task_result(o, task, NULL) == OURO_SUSPENDED);
    ouro_raise(o, "OSError", "down");
    CHECK(ouro_reject(o, b) && ouro_resolve(o, a, OURO_TRUE) && ouro_poll(o, NULL));
    CHECK(ouro_task_result(o, task, &result) == OURO_FINISHED &&
          shows(o, result, "[True, OSError('down'), 'z']"));

    CHECK(runs(o, "async def spin():\n  while True: pass") && ouro_spawn(o, ouro_eval(o, "spin()")));
    ouro_set_limits(o, &(OuroLimits){.steps = 100000});
    CHECK(!ouro_poll(o, NULL) && ouro_catch(o)->kind == OURO_ERROR_STEPS);
    task = ouro_spawn(o, ouro_eval(o, "asyncio.sleep(0, 1)"));
    CHECK(ouro_poll(o, NULL) && ouro_task_result(o, task, NULL) == OURO_FINISHED);
}
