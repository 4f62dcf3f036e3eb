// Handles, conversions, operations on objects, and errors as data.
#include <math.h>
#include <stdlib.h>

#include "host.h"

TEST(numbers_cross_in_both_directions) {
    INTERPRETER(o, .grants = 0);
    const int64_t ints[] = {0, -1, INT64_MAX, INT64_MIN, INT64_C(1) << 62};
    for (size_t i = 0; i < sizeof ints / sizeof *ints; i++)
        CHECK(ouro_to_int(o, ouro_int(o, ints[i])) == ints[i]);
    const double floats[] = {0.5, -0.0, 1e300, 5e-324, INFINITY};
    for (size_t i = 0; i < sizeof floats / sizeof *floats; i++)
        CHECK(ouro_to_float(o, ouro_float(o, floats[i])) == floats[i]);
    CHECK(isnan(ouro_to_float(o, ouro_float(o, NAN))));
    CHECK(ouro_to_int(o, ouro_eval(o, "2**64")) == 0 && caught(o, "OverflowError", ""));
    CHECK(ouro_to_float(o, OURO_NONE) == 0 && caught(o, "TypeError", "NoneType"));
    CHECK(ouro_to_bool(o, ouro_eval(o, "[0]")) && !ouro_to_bool(o, ouro_text(o, "")));
}

TEST(text_must_be_well_formed) {
    INTERPRETER(o, .grants = 0);
    size_t size;
    CHECK(ouro_length(o, ouro_text(o, "na\xc3\xafve")) == 5);
    CHECK(!ouro_text(o, "\xff") && caught(o, "UnicodeDecodeError", "0xff"));
    CHECK(!ouro_get(o, OURO_MAIN, "\xff") && caught(o, "UnicodeDecodeError", "0xff"));
    CHECK(!*ouro_to_text(o, ouro_eval(o, "'\\ud800'"), NULL) &&
          caught(o, "UnicodeEncodeError", "surrogates"));
    OuroValue with_nul = ouro_text_sized(o, "a\0b", 3);
    CHECK(ouro_to_text(o, with_nul, &size)[2] == 'b' && size == 3);
    CHECK(!*ouro_to_text(o, with_nul, NULL) && caught(o, "ValueError", "null character"));
    CHECK(!ouro_text(o, NULL) && caught(o, "ValueError", "NULL"));
}

TEST(containers_are_built_and_read) {
    INTERPRETER(o, .grants = 0);
    OuroValue dict = ouro_dict(o);
    OuroValue list =
        ouro_list(o, LIST(ouro_int(o, 1), OURO_TRUE, ouro_bytes(o, "x", 1), ouro_tuple(o, NULL, 0)));
    CHECK(ouro_set_item(o, dict, ouro_text(o, "k"), list) && shows(o, dict, "{'k': [1, True, b'x', ()]}"));
    CHECK(ouro_equals(o, ouro_get_item(o, dict, ouro_text(o, "k")), list));
    const OuroKind kinds[] = {OURO_KIND_INT, OURO_KIND_BOOL, OURO_KIND_BYTES, OURO_KIND_TUPLE};
    size_t count = 0;
    for (OuroValue items = ouro_iterate(o, list), item; (item = ouro_next(o, items));)
        CHECK(ouro_kind(o, item) == kinds[count++]);
    CHECK(count == 4 && !ouro_failed(o));
    CHECK(!ouro_next(o, list) && caught(o, "TypeError", "not an iterator"));
    CHECK(ouro_delete_item(o, dict, ouro_text(o, "k")) && ouro_length(o, dict) == 0);
    CHECK(ouro_set(o, OURO_MAIN, "x", list) && ouro_delete(o, OURO_MAIN, "x") &&
          raises(o, "x", "NameError", "'x'"));
    CHECK(ouro_is_instance(o, list, ouro_eval(o, "list")) && ouro_kind(o, OURO_MAIN) == OURO_KIND_OTHER);
}

TEST(calls_take_positions_and_keywords) {
    INTERPRETER(o, .grants = 0);
    OuroValue f = ouro_eval(o, "lambda *a, **k: (a, k)"), many[20];
    for (int i = 0; i < 20; i++) many[i] = ouro_text(o, "ab");
    CHECK(ouro_length(o, ouro_get_item(o, ouro_call(o, f, many, 20), ouro_int(o, 0))) == 20);
    CHECK(shows(o, ouro_call_with_keywords(o, f, LIST(OURO_NONE), ouro_eval(o, "{'x': 1}")),
                "((None,), {'x': 1})"));
    CHECK(shows(o, ouro_call_method(o, ouro_import(o, "math"), "hypot", LIST(ouro_int(o, 3), ouro_int(o, 4))),
                "5.0"));
}

TEST(code_is_compiled_once_and_run_in_any_namespace) {
    INTERPRETER(o, .grants = 0);
    OuroValue code = ouro_compile(o, "x * 2", "double", OURO_MODE_EXPRESSION), globals = ouro_dict(o);
    for (int i = 0; i < 3; i++) {
        ouro_set_item(o, globals, ouro_text(o, "x"), ouro_int(o, i));
        CHECK(ouro_to_int(o, ouro_execute(o, code, globals)) == 2 * i);
    }
    CHECK(!ouro_execute(o, code, OURO_MAIN) && caught(o, "NameError", "'x'"));
    CHECK(!ouro_execute(o, globals, globals) && caught(o, "TypeError", "compiled code"));
    CHECK(!ouro_run_file(o, "/no/such/file.py") && caught(o, "FileNotFoundError", "file.py"));
}

TEST(a_failure_passes_through_nested_calls) {
    INTERPRETER(o, .grants = 0);
    CHECK(!ouro_str(o, ouro_call(o, ouro_get(o, OURO_MAIN, "missing"), NULL, 0)) &&
          caught(o, "AttributeError", "missing"));
    CHECK(!ouro_str(o, 0) && caught(o, "ReferenceError", "is 0"));
}

TEST(a_scope_releases_its_objects_but_not_those_that_are_kept) {
    INTERPRETER(o, .grants = 0);
    CHECK(runs(o, "dead = []\nclass A:\n  def __del__(self): dead.append(1)"));
    OuroScope scope = ouro_open_scope(o);
    OuroValue brief = ouro_eval(o, "A()"), kept = ouro_keep(o, ouro_eval(o, "A()"));
    ouro_close_scope(o, scope);
    CHECK(gives(o, "dead", "[1]") && ouro_kind(o, kept) == OURO_KIND_OTHER);
    CHECK(!ouro_repr(o, brief) && caught(o, "ReferenceError", "has ended"));
    ouro_drop(o, kept);
    ouro_drop(o, kept);
    CHECK(gives(o, "dead", "[1, 1]") && !ouro_repr(o, kept) && caught(o, "ReferenceError", "has ended"));
}

TEST(foreign_and_invented_handles_are_refused) {
    INTERPRETER(a, .grants = 0);
    INTERPRETER(b, .grants = 0);
    OuroValue mine = ouro_dict(a), theirs = ouro_dict(b);
    CHECK(!ouro_repr(a, theirs) && caught(a, "ReferenceError", "another interpreter"));
    for (int bit = 2; bit < 64; bit++)
        CHECK(!ouro_repr(a, mine ^ (OuroValue)1 << bit) && caught(a, "ReferenceError", ""));
}

static int releases;
static void count_release(void *bytes) {
    releases++;
    free(bytes);
}

TEST(memory_is_shared_without_copying) {
    INTERPRETER(o, .grants = 0);
    CHECK(runs(o, "data = bytearray(b'abc')"));
    OuroScope scope = ouro_open_scope(o);
    size_t size;
    char *bytes = ouro_view_writable(o, ouro_eval(o, "data"), &size);
    bytes[0] = 'X';
    CHECK(size == 3 && raises(o, "data.clear()", "BufferError", "exports"));
    CHECK(!ouro_view_writable(o, ouro_eval(o, "b'a'"), &size) && size == 0 &&
          caught(o, "BufferError", "writable"));

    char *lent = calloc(4, 1);
    releases = 0;
    CHECK(ouro_set(o, OURO_MAIN, "lent", ouro_lend(o, lent, 4, true, count_release)));
    ouro_close_scope(o, scope);
    CHECK(runs(o, "part = lent[1:]; del lent; part[:] = data; data.clear()") && lent[1] == 'X' &&
          releases == 0);
    CHECK(runs(o, "del part") && releases == 1);
}

TEST(an_error_is_data) {
    INTERPRETER(o, .grants = 0);
    CHECK(ouro_execute(
        o, ouro_compile(o, "def f():\n    raise KeyError('k')", "lib.py", OURO_MODE_STATEMENTS), OURO_MAIN));
    for (int i = 0; i < 50; i++) CHECK(runs(o, "pass"));
    CHECK(!ouro_run(o, "\nf()"));
    const OuroError *error = ouro_catch(o);
    CHECK(error->kind == OURO_ERROR_EXCEPTION && strcmp(error->message, "'k'") == 0 &&
          error->frame_count == 2);
    CHECK(strcmp(error->frames[1].file, "lib.py") == 0 && strcmp(error->frames[1].function, "f") == 0 &&
          error->frames[1].line == 2);
    CHECK(strcmp(error->traceback,
                 "Traceback (most recent call last):\n  File \"<string>\", line 2, in <module>\n    f()\n"
                 "  File \"lib.py\", line 2, in f\n    raise KeyError('k')\nKeyError: 'k'\n") == 0);
    CHECK(shows(o, error->exception, "KeyError('k')") && !ouro_catch(o));
    CHECK(!ouro_run(o, "x = (1,\n  2 3)") && strstr(ouro_catch(o)->traceback, "line 2\n    2 3)\n    ^"));
}

TEST(exiting_is_only_an_error) {
    INTERPRETER(o, .grants = 0);
    CHECK(!ouro_run(o, "import sys; sys.exit(7)"));
    const OuroError *error = ouro_catch(o);
    CHECK(error->kind == OURO_ERROR_EXIT && error->exit_status == 7);
    CHECK(raises(o, "import os; os._exit(1)", "PermissionError", "") &&
          raises(o, "os.abort()", "PermissionError", ""));
    CHECK(raises(o, "os.fork()", "PermissionError", "") &&
          raises(o, "open('file', 'w')", "PermissionError", ""));
}

static bool append_output(void *context, int stream, const char *bytes, size_t size) {
    strncat(context, bytes, size);
    return true;
}

static const char *module_source(void *context, const char *path) {
    if (strcmp(path, "ai/__init__.py") == 0) return "from .enemy import speed";
    return strcmp(path, "ai/enemy.py") == 0 ? "speed = 3\ndef fail(): 1 / 0" : NULL;
}

TEST(the_host_takes_output_and_supplies_modules) {
    char output[400] = "";
    INTERPRETER(o, .hooks = {.context = output, .write = append_output, .module_source = module_source});
    CHECK(runs(o, "import ai; show = lambda: print(ai.speed)") &&
          ouro_call_method(o, OURO_MAIN, "show", NULL, 0));
    CHECK(strcmp(output, "3\n") == 0 && raises(o, "import ai.other", "ModuleNotFoundError", "ai.other"));
    CHECK(!ouro_run(o, "ai.enemy.fail()") && ouro_report(o) == 1 &&
          strstr(output, "in fail\n    def fail(): 1 / 0\nZeroDivisionError"));
}
