// The constants of `sys`: versions, flags and the limits of numbers.
#include <float.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/utf8.h"
#include "modules/sys/sys.h"
#include "vm/gate.h"
#include "vm/import/imports.h"
#include "vm/import/native_modules.h"

#define FIELD_NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

enum {
    PYTHON_HEX_VERSION = 0x030e00f0 | LIBRARY_MICRO_VERSION << 8,
    OURO_HEX_VERSION = 0x000100f0,
    DEFAULT_DIGITS = 4300
};

static const RecordSpec version_spec = {"sys.version_info", "The parts of a version number.",
                                        FIELD_NAMES("major", "minor", "micro", "releaselevel", "serial"), 5,
                                        true};
static const RecordSpec flags_spec = {
    "sys.flags", "The options of the command line and the environment.",
    FIELD_NAMES("debug", "inspect", "interactive", "optimize", "dont_write_bytecode", "no_user_site",
                "no_site", "ignore_environment", "verbose", "bytes_warning", "quiet", "hash_randomization",
                "isolated", "dev_mode", "utf8_mode", "warn_default_encoding", "safe_path",
                "int_max_str_digits", "gil", "thread_inherit_context", "context_aware_warnings"),
    18, true};
static const RecordSpec float_spec = {
    "sys.float_info", "The precision and range of floats.",
    FIELD_NAMES("max", "max_exp", "max_10_exp", "min", "min_exp", "min_10_exp", "dig", "mant_dig", "epsilon",
                "radix", "rounds"),
    11, false};
static const RecordSpec int_spec = {
    "sys.int_info", "How large ints are stored.",
    FIELD_NAMES("bits_per_digit", "sizeof_digit", "default_max_str_digits", "str_digits_check_threshold"), 4,
    false};
static const RecordSpec hash_spec = {
    "sys.hash_info", "The parameters of hashing.",
    FIELD_NAMES("width", "modulus", "inf", "nan", "imag", "algorithm", "hash_bits", "seed_bits", "cutoff"), 9,
    false};
static const RecordSpec thread_spec = {"sys.thread_info", "What threads are built on.",
                                       FIELD_NAMES("name", "lock", "version"), 3, false};

// The only instance of a new class.
static Value lone_record_steal(Thread *t, const RecordSpec *spec, const Value *fields, size_t count) {
    OWNED Value held = tuple_from_values_steal(t, fields, count);
    OWNED Value record_class = held ? record_class_new(t, spec) : VALUE_ERROR;
    if (!record_class) return VALUE_ERROR;
    for (size_t i = 0; i < count; i++) retain(fields[i]);
    return record_new_steal(t, record_class, fields, count);
}

static Value version_new(Thread *t, Value version_class, int hex) {
    return record_new_steal(t, version_class,
                            VALUES(small_int(hex >> 24), small_int(hex >> 16 & 0xff),
                                   small_int(hex >> 8 & 0xff), NAME(final), SMALL_INT(0)));
}

static Value switch_setting(Thread *t, Value option, const char *variable) {
    const char *text = sys_setting(t, option, variable);
    return small_int(text && strcmp(text, "0") != 0);
}

static Value flags_new(Thread *t) {
    const OuroFlags *flags = &vm_settings(t->vm)->flags;
    const char *seed = gate_python_variable(t, "PYTHONHASHSEED");
    return lone_record_steal(
        t, &flags_spec,
        VALUES(small_int(flags->debug), small_int(flags->inspect), small_int(flags->interactive),
               small_int(flags->optimize), small_int(flags->dont_write_bytecode),
               small_int(flags->no_user_site), small_int(flags->no_site),
               small_int(flags->ignore_environment), small_int(flags->verbose),
               small_int(flags->bytes_warning), small_int(flags->quiet),
               small_int(flags->random_hashes || !seed || strcmp(seed, "0") != 0), small_int(flags->isolated),
               bool_from(flags->dev_mode), small_int(sys_state(t)->is_utf8_mode),
               small_int(flags->warn_default_encoding), bool_from(flags->safe_path),
               small_int(t->vm->int_max_str_digits), SMALL_INT(1),
               switch_setting(t, NAME(thread_inherit_context), "PYTHON_THREAD_INHERIT_CONTEXT"),
               switch_setting(t, NAME(context_aware_warnings), "PYTHON_CONTEXT_AWARE_WARNINGS")));
}

static bool add_versions(Thread *t, Value module) {
    OWNED Value version_class = record_class_new(t, &version_spec);
    OWNED Value about = version_class ? dict_new(t) : VALUE_ERROR;
    return about && dict_set(t, about, NAME(name), NAME(ouro)) &&
           dict_set_steal(t, about, NAME(cache_tag), str_from_c(t, CACHE_TAG)) &&
           dict_set_steal(t, about, NAME(version), version_new(t, version_class, OURO_HEX_VERSION)) &&
           dict_set(t, about, NAME(hexversion), SMALL_INT(OURO_HEX_VERSION)) &&
           dict_set_steal(t, about, NAME(_multiarch), str_from_c(t, MULTIARCH)) &&
           dict_set(t, about, NAME(supports_isolated_interpreters), VALUE_FALSE) &&
           module_add_steal(t, module, "implementation", namespace_new(t, about)) &&
           module_add_steal(t, module, "version_info", version_new(t, version_class, PYTHON_HEX_VERSION)) &&
           module_add_steal(t, module, "_git", TUPLE(t, NAME(Ouro), EMPTY_STR, EMPTY_STR));
}

static Value thread_library_version(Thread *t) {
    char version[64];
    return confstr(_CS_GNU_LIBPTHREAD_VERSION, version, sizeof version) > 1 ? str_from_c(t, version)
                                                                            : VALUE_NONE;
}

static bool add_limits(Thread *t, Value module) {
    return module_add_steal(
               t, module, "float_info",
               lone_record_steal(
                   t, &float_spec,
                   VALUES(float_new(t, DBL_MAX), SMALL_INT(DBL_MAX_EXP), SMALL_INT(DBL_MAX_10_EXP),
                          float_new(t, DBL_MIN), SMALL_INT(DBL_MIN_EXP), SMALL_INT(DBL_MIN_10_EXP),
                          SMALL_INT(DBL_DIG), SMALL_INT(DBL_MANT_DIG), float_new(t, DBL_EPSILON),
                          SMALL_INT(FLT_RADIX), SMALL_INT(1)))) &&
           module_add_steal(t, module, "int_info",
                            lone_record_steal(t, &int_spec,
                                              VALUES(SMALL_INT(64), SMALL_INT(8), SMALL_INT(DEFAULT_DIGITS),
                                                     SMALL_INT(640)))) &&
           module_add_steal(
               t, module, "hash_info",
               lone_record_steal(
                   t, &hash_spec,
                   VALUES(SMALL_INT(64), SMALL_INT((INT64_C(1) << 61) - 1), SMALL_INT(314159), SMALL_INT(0),
                          SMALL_INT(1000003), NAME(ouro), SMALL_INT(64), SMALL_INT(128), SMALL_INT(0)))) &&
           module_add_steal(
               t, module, "thread_info",
               lone_record_steal(t, &thread_spec,
                                 VALUES(NAME(pthread), NAME(semaphore), thread_library_version(t))));
}

static Value native_module_names(Thread *t) {
    OWNED Value names = list_new(t);
    for (const NativeModule *at = native_modules; names && at->definition; at++) {
        if (!list_append_steal(t, names, str_from_c(t, at->name))) return VALUE_ERROR;
    }
    return names ? tuple_from_iterable(t, names) : VALUE_ERROR;
}

static Value library_names(Thread *t) {
    OWNED Value native = native_module_names(t);
    OWNED Value names = native ? list_from_iterable(t, native) : VALUE_ERROR;
    for (LibraryCursor at = library_list(SPAN("")); names && library_next(&at);) {
        const char *dot = memchr(at.name.data, '.', at.name.size);
        Span stem = {at.name.data, dot ? (size_t)(dot - at.name.data) : at.name.size};
        bool is_module = at.is_folder || span_equals((Span){dot, at.name.size - stem.size}, SPAN(".py"));
        if (is_module && !list_append_steal(t, names, str_from_span(t, stem))) return VALUE_ERROR;
    }
    return names ? CALL(t, as_value(&frozenset_type), names) : VALUE_ERROR;
}

bool sys_add_facts(Thread *t, Value module) {
    static const char *const texts[][2] = {
        {"version", LIBRARY_VERSION " (main) [Ouro " OURO_VERSION "]"},
        {"copyright",
         "Copyright (c) the Ouro authors.\n\n"
         "The standard library is Copyright (c) 2001 Python Software Foundation.\nAll Rights Reserved."},
        {"platform", "linux"},
        {"platlibdir", "lib"},
        {"abiflags", ""},
        {"byteorder", __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? "little" : "big"},
        {"float_repr_style", "short"},
        {"_framework", ""},
        {"_stdlib_dir", LIBRARY_FOLDER},
    };
    static const IntConstant numbers[] = {{"hexversion", PYTHON_HEX_VERSION},
                                          {"maxsize", PTRDIFF_MAX},
                                          {"maxunicode", MAX_CODE_POINT},
                                          {"api_version", 1013}};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        if (!module_add_steal(t, module, texts[i][0], str_from_c(t, texts[i][1]))) return false;
    }
    return module_add_ints(t, module, numbers, COUNT_OF(numbers)) && add_versions(t, module) &&
           add_limits(t, module) && module_add_steal(t, module, "flags", flags_new(t)) &&
           module_add_steal(t, module, "_home", VALUE_NONE) &&
           module_add_steal(t, module, "builtin_module_names", native_module_names(t)) &&
           module_add_steal(t, module, "stdlib_module_names", library_names(t)) &&
           module_add_steal(t, module, "monitoring", module_from_definition(t, &sys_monitoring_definition)) &&
           module_add_steal(t, module, "_jit", module_from_definition(t, &sys_jit_definition));
}
