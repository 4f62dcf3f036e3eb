// Limits and stops. Budgets of steps keep most of these independent of the clock.
#include <pthread.h>
#include <signal.h>

#include "host.h"
#include "runaways.h"

TEST(every_runaway_meets_the_step_budget) {
    for (const char *const *source = busy_runaways; *source; source++) {
        INTERPRETER(o, .grants = 0);
        CHECK(runs(o, RUNAWAY_IMPORTS));
        ouro_set_limits(o, &(OuroLimits){.steps = 200000, .memory = 256 << 20});
        CHECK(is_stopped(o, *source, OURO_ERROR_STEPS) && gives(o, "1 + 1", "2"));
    }
}

TEST(every_slow_runaway_meets_the_deadline) {
    for (const char *const *source = slow_runaways; *source; source++) {
        INTERPRETER(o, .grants = OURO_GRANT_THREADS);
        CHECK(runs(o, RUNAWAY_IMPORTS));
        ouro_set_limits(o, &(OuroLimits){.seconds = 0.02});
        CHECK(is_stopped(o, *source, OURO_ERROR_TIME));
        ouro_set_limits(o, NULL);
        CHECK(gives(o, "_thread._count()", "0"));
    }
}

TEST(no_code_runs_after_a_stop) {
    INTERPRETER(o, .limits.steps = 50000);
    CHECK(is_stopped(o,
                     "seen = []\n"
                     "class A:\n"
                     "  def __del__(self): seen.append('del')\n"
                     "  def __enter__(self): pass\n"
                     "  def __exit__(self, *error): seen.append('exit')\n"
                     "def f(a):\n"
                     "  try:\n"
                     "    with A():\n"
                     "      while True: pass\n"
                     "  except BaseException: seen.append('except')\n"
                     "  finally: seen.append('finally')\n"
                     "f(A())",
                     OURO_ERROR_STEPS));
    CHECK(!ouro_run(o, "1 / 0") && caught(o, "ZeroDivisionError", "") && gives(o, "seen", "[]"));
}

TEST(a_stop_tells_where_it_happened) {
    INTERPRETER(o, .limits.steps = 1000);
    CHECK(!ouro_run(o, "def spin():\n  while True: pass\nspin()"));
    const OuroError *error = ouro_catch(o);
    CHECK(error->exit_status == OURO_STATUS_STOPPED && error->frame_count == 2 &&
          strstr(error->traceback, "in spin\n    while True: pass\n"));
}

TEST(describing_an_error_is_limited_too) {
    INTERPRETER(o, .limits.steps = 10000);
    CHECK(raises(o, "class E(Exception):\n  def __str__(self):\n    while True: pass\nraise E", "E", "") &&
          !ouro_failed(o));
}

static int64_t turns_within(uint64_t steps) {
    INTERPRETER(o, .limits.steps = steps);
    CHECK(is_stopped(o, "n = 0\nwhile True: n += len(str([n]))", OURO_ERROR_STEPS) &&
          ouro_steps_used(o) >= steps);
    return ouro_to_int(o, ouro_eval(o, "n"));
}

TEST(a_step_budget_is_deterministic) {
    int64_t first = turns_within(300000);
    CHECK(first == turns_within(300000) && first < turns_within(400000));
}

TEST(the_memory_limit_holds_when_a_script_catches_it) {
    enum { LIMIT = 4 << 20 };
    INTERPRETER(o, .limits.memory = LIMIT);
    CHECK(is_stopped(o, "'x' * 10**8", OURO_ERROR_MEMORY));
    CHECK(runs(o,
               "hoard = []\ntry:\n  while True: hoard.append('x' * 999 + str(len(hoard)))\nexcept "
               "MemoryError: pass"));
    CHECK(ouro_memory_used(o) > LIMIT / 2 &&
          is_stopped(o, "while True: hoard = [hoard]", OURO_ERROR_MEMORY) && ouro_memory_used(o) <= LIMIT);
    CHECK(ouro_delete(o, OURO_MAIN, "hoard") && ouro_memory_used(o) < LIMIT / 4 &&
          gives(o, "len('x' * 10**6)", "1000000"));
}

TEST(garbage_does_not_count_against_the_limit) {
    INTERPRETER(o, .limits.memory = 2 << 20);
    CHECK(runs(o, "for _ in range(2000):\n  cycle = [bytes(20000)]\n  cycle.append(cycle)"));
}

TEST(a_wait_that_nothing_can_end_is_an_error) {
    INTERPRETER(o, .grants = 0);
    CHECK(raises(o, "import _thread; lock = _thread.allocate_lock(); lock.acquire(); lock.acquire()",
                 "RuntimeError", "deadlock"));
}

static void *interrupt(void *ouro) {
    ouro_interrupt(ouro);
    return NULL;
}

static OuroValue start_interrupter(Ouro *o, const OuroCall *call) {
    return ouro_bool(!pthread_create(call->data, NULL, interrupt, o));
}

TEST(another_thread_interrupts) {
    INTERPRETER(o, .grants = 0);
    pthread_t thread;
    CHECK(ouro_function(
        o, OURO_MAIN,
        &(OuroFunction){.signature = "start()", .callback = start_interrupter, .data = &thread}));
    const char *const sources[] = {"start()\nwhile True: pass", "import time; start(); time.sleep(1e6)",
                                   "start(); 7 ** 10**8"};
    for (size_t i = 0; i < sizeof sources / sizeof *sources; i++) {
        CHECK(is_stopped(o, sources[i], OURO_ERROR_INTERRUPT));
        pthread_join(thread, NULL);
    }
}

static void *work(void *ouro) {
    bool is_right = runs(ouro, "import json\ntotal = sum(len(json.dumps([n])) for n in range(5000))") &&
                    gives(ouro, "total", "28890");
    return is_right && raises(ouro, "x = []\nfor _ in range(10**5): x = [x]\nrepr(x)", "RecursionError", "")
               ? ouro
               : NULL;
}

TEST(interpreters_run_side_by_side_and_move_between_threads) {
    INTERPRETER(a, .grants = 0);
    INTERPRETER(b, .grants = 0);
    pthread_attr_t small_stack;
    pthread_attr_init(&small_stack);
#ifndef __SANITIZE_THREAD__  // Its own state would take all of that.
    pthread_attr_setstacksize(&small_stack, 256 << 10);
#endif
    pthread_t thread;
    void *result;
    pthread_create(&thread, &small_stack, work, a);
    CHECK(work(b));
    pthread_join(thread, &result);
    pthread_attr_destroy(&small_stack);
    CHECK(result && work(a));
}

TEST(a_closed_pipe_sends_the_host_no_signal) {
    INTERPRETER(o, .grants = 0);
    CHECK(raises(o, "import os; reader, writer = os.pipe(); os.close(reader); os.write(writer, b'x')",
                 "BrokenPipeError", ""));
    CHECK(raises(o, "os.writev(writer, [b'x'])", "BrokenPipeError", ""));
    CHECK(raises(o, "source, sink = os.pipe(); os.write(sink, b'x'); os.splice(source, writer, 1)",
                 "BrokenPipeError", ""));
    sigset_t blocked;
    CHECK(pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 && !sigismember(&blocked, SIGPIPE));
}

TEST(a_socket_cannot_be_made_to_block_past_a_stop) {
    INTERPRETER(o, .grants = OURO_GRANT_NETWORK);
    CHECK(runs(o, "from _socket import *; a, b = socketpair(); a.setsockopt(SOL_SOCKET, SO_SNDBUF, 9999)"));
    CHECK(raises(o, "b.setsockopt(SOL_SOCKET, SO_RCVLOWAT, 50)", "PermissionError", ""));
}

TEST(a_closed_interpreter_leaves_the_host_descriptors) {
    INTERPRETER(o, .grants = 0);
    CHECK(raises(o, "import os; pipes = []\nfor _ in range(100): pipes += os.pipe()", "OSError",
                 "Too many open files"));
    CHECK(runs(o, "os.close(pipes[0]); os.close(pipes[1]); os.pipe()") &&
          raises(o, "os.eventfd(0)", "PermissionError", ""));
}
