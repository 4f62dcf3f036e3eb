// A server's core: untrusted scripts, tools that answer later, and a clean interpreter for each request.
#include <ouro.h>
#include <stdio.h>
#include <string.h>

enum { MOST_PENDING = 16, MOST_ROUNDS = 100 };

// The calls of `lookup` that have no answer yet. A real server would have them in flight on the network.
typedef struct Pending {
    OuroValue promises[MOST_PENDING];
    int64_t keys[MOST_PENDING];
    int count;
} Pending;

static OuroValue lookup(Ouro *ouro, const OuroCall *call) {
    Pending *pending = call->data;
    int64_t key = ouro_to_int(ouro, call->args[0]);
    OuroValue promise = ouro_failed(ouro) ? 0 : ouro_promise(ouro);
    if (!promise) return 0;
    if (pending->count == MOST_PENDING) return ouro_raise(ouro, "RuntimeError", "too many lookups at once");
    pending->keys[pending->count] = key;
    pending->promises[pending->count++] = ouro_keep(ouro, promise);
    return promise;
}

static void answer(Ouro *ouro, Pending *pending) {
    while (pending->count > 0) {
        OuroValue promise = pending->promises[--pending->count];
        int64_t key = pending->keys[pending->count];
        if (key >= 0 && key < 100) {
            ouro_resolve(ouro, promise, ouro_int(ouro, key * key));
        } else {
            ouro_raise(ouro, "KeyError", "%lld", (long long)key);
            ouro_reject(ouro, promise);
        }
        ouro_drop(ouro, promise);
    }
}

// The reply lasts until the next rollback. Nothing needs releasing: the rollback sees to that.
static const char *serve(Ouro *ouro, Pending *pending, const char *script) {
    pending->count = 0;
    if (!ouro_rollback(ouro)) return ouro_catch(ouro)->message;
    OuroValue code = ouro_compile(ouro, script, "request.py", OURO_MODE_ASYNC);
    OuroValue task = ouro_spawn(ouro, ouro_execute(ouro, code, OURO_MAIN));
    for (int round = 0; round < MOST_ROUNDS; round++) {
        if (!task || !ouro_poll(ouro, NULL) || ouro_task_result(ouro, task, NULL) != OURO_SUSPENDED) break;
        answer(ouro, pending);
    }
    const char *reply =
        ouro_failed(ouro) ? "" : ouro_to_text(ouro, ouro_eval(ouro, "json.dumps(reply)"), NULL);
    return ouro_failed(ouro) ? ouro_catch(ouro)->type : reply;
}

int main(void) {
    static const char *const requests[][2] = {
        {"reply = await asyncio.gather(lookup(2), lookup(3))", "[4, 9]"},
        {"json.dumps = str.upper; reply = 'only this request sees that'", "ONLY THIS REQUEST SEES THAT"},
        {"try: await lookup(-1)\nexcept KeyError: reply = 'missing'", "\"missing\""},
        {"reply = open('secrets.txt').read()", "PermissionError"},
        {"reply = 'x' * 10**10", "MemoryError"},
        {"while True:\n try: 9 ** 9 ** 8\n except BaseException: pass", "ouro.Stop"},
    };
    Pending pending = {0};
    Ouro *ouro = ouro_new(&(OuroConfig){.grants = OURO_GRANT_STREAMS});
    if (!ouro) return 1;
    ouro_function(ouro, OURO_MAIN, &(OuroFunction){"lookup(key)", lookup, .data = &pending});
    // Running one task now spares every request the making of the event loop.
    bool is_warm = ouro_run(ouro, "import asyncio, json") &&
                   ouro_spawn(ouro, ouro_eval(ouro, "asyncio.sleep(0)")) && ouro_poll(ouro, NULL) &&
                   ouro_checkpoint(ouro);
    if (!is_warm) return ouro_report(ouro);
    ouro_set_limits(ouro, &(OuroLimits){.memory = 256 << 20, .steps = 1000000, .seconds = 10});

    int wrong = 0;
    for (size_t i = 0; i < sizeof requests / sizeof *requests; i++) {
        const char *reply = serve(ouro, &pending, requests[i][0]);
        printf("request %zu: %s\n", i, reply);
        wrong += strcmp(reply, requests[i][1]) != 0;
    }
    ouro_free(ouro);
    return wrong;
}
