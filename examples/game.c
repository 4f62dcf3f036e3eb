// A game's frame loop. Each actor is a generator that the host advances once a frame, within a budget.
#include <ouro.h>
#include <stdio.h>

enum { ACTOR_COUNT = 3, LAST_FRAME = 100, STEPS_PER_TURN = 100000 };

static const char script[] =
    "from game import move\n"
    "def wait(frames):\n"
    "    for _ in range(frames):\n"
    "        yield\n"
    "def guard(me):\n"
    "    for step in 1, 1, -1:\n"
    "        move(me, step)\n"
    "        yield from wait(10)\n"
    "def runner(me):\n"
    "    while move(me, 2) < 20:\n"
    "        yield\n"
    "def stuck(me):\n"
    "    yield\n"
    "    while True:\n"
    "        pass\n";

static OuroValue move(Ouro *ouro, const OuroCall *call) {
    int64_t *positions = call->data;
    int64_t actor = ouro_to_int(ouro, call->args[0]), distance = ouro_to_int(ouro, call->args[1]);
    if (actor < 0 || actor >= ACTOR_COUNT) return ouro_raise(ouro, "IndexError", "no such actor");
    if (distance < -2 || distance > 2) return ouro_raise(ouro, "ValueError", "too far for one frame");
    return ouro_int(ouro, positions[actor] += distance);
}

int main(void) {
    static const char *const names[ACTOR_COUNT] = {"guard", "runner", "stuck"};
    int64_t positions[ACTOR_COUNT] = {0};
    Ouro *ouro = ouro_new(&(OuroConfig){.grants = OURO_GRANT_STREAMS, .limits = {.steps = STEPS_PER_TURN}});
    if (!ouro) return 1;
    ouro_function(ouro, ouro_module(ouro, "game"),
                  &(OuroFunction){"move(actor, distance)", move, .data = positions});
    if (!ouro_run(ouro, script)) return ouro_report(ouro);

    OuroValue actors[ACTOR_COUNT];
    for (int i = 0; i < ACTOR_COUNT; i++) {
        OuroValue number = ouro_int(ouro, i);
        actors[i] = ouro_call_method(ouro, OURO_MAIN, names[i], &number, 1);
    }
    int removed = 0;
    for (int frame = 0; frame < LAST_FRAME; frame++) {
        for (int i = 0; i < ACTOR_COUNT; i++) {
            if (!actors[i] || ouro_resume(ouro, actors[i], OURO_NONE, NULL) == OURO_SUSPENDED) continue;
            const OuroError *error = ouro_catch(ouro);
            printf("frame %d: %s %s\n", frame, names[i], error ? error->message : "has arrived");
            removed += error != NULL;
            actors[i] = 0;
        }
    }
    ouro_free(ouro);
    return !(positions[0] == 1 && positions[1] == 20 && removed == 1);
}
