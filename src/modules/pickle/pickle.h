// What the files of `_pickle` share. `pickletools` documents the opcodes.
#pragma once

#include "modules/module.h"

enum { DEFAULT_PROTOCOL = 5, HIGHEST_PROTOCOL = 5 };

enum {
    P_MARK = '(',
    P_STOP = '.',
    P_POP = '0',
    P_POP_MARK = '1',
    P_DUP = '2',
    P_FLOAT = 'F',
    P_INT = 'I',
    P_BININT = 'J',
    P_BININT1 = 'K',
    P_LONG = 'L',
    P_BININT2 = 'M',
    P_NONE = 'N',
    P_PERSID = 'P',
    P_BINPERSID = 'Q',
    P_REDUCE = 'R',
    P_STRING = 'S',
    P_BINSTRING = 'T',
    P_SHORT_BINSTRING = 'U',
    P_UNICODE = 'V',
    P_BINUNICODE = 'X',
    P_APPEND = 'a',
    P_BUILD = 'b',
    P_GLOBAL = 'c',
    P_DICT = 'd',
    P_EMPTY_DICT = '}',
    P_APPENDS = 'e',
    P_GET = 'g',
    P_BINGET = 'h',
    P_INST = 'i',
    P_LONG_BINGET = 'j',
    P_LIST = 'l',
    P_EMPTY_LIST = ']',
    P_OBJ = 'o',
    P_PUT = 'p',
    P_BINPUT = 'q',
    P_LONG_BINPUT = 'r',
    P_SETITEM = 's',
    P_TUPLE = 't',
    P_EMPTY_TUPLE = ')',
    P_SETITEMS = 'u',
    P_BINFLOAT = 'G',
    P_BINBYTES = 'B',
    P_SHORT_BINBYTES = 'C',
    P_PROTO = 0x80,
    P_NEWOBJ,
    P_EXT1,
    P_EXT2,
    P_EXT4,
    P_TUPLE1,
    P_TUPLE2,
    P_TUPLE3,
    P_NEWTRUE,
    P_NEWFALSE,
    P_LONG1,
    P_LONG4,
    P_SHORT_BINUNICODE,
    P_BINUNICODE8,
    P_BINBYTES8,
    P_EMPTY_SET,
    P_ADDITEMS,
    P_FROZENSET,
    P_NEWOBJ_EX,
    P_STACK_GLOBAL,
    P_MEMOIZE,
    P_FRAME,
    P_BYTEARRAY8,
    P_NEXT_BUFFER,
    P_READONLY_BUFFER,
};

typedef struct PickleState {
    Value error, pickling_error, unpickling_error;
    Value dispatch_table, extension_codes, extension_names, extension_cache;  // `copyreg`'s
} PickleState;

PickleState *pickle_state(Thread *t);
#define raise_pickling_error(t, ...) raise_error(t, as_type(pickle_state(t)->pickling_error), __VA_ARGS__)
#define raise_unpickling_error(t, ...) raise_error(t, as_type(pickle_state(t)->unpickling_error), __VA_ARGS__)

// Replaces the two names with what Python 2 calls them, or the reverse.
bool translate_names(Thread *t, Value *module, Value *name, bool to_python2);
Value import_named(Thread *t, Value name);  // The module itself, not its package.
// Follows a dotted name. VALUE_EMPTY, with an AttributeError, if a part is missing.
Value get_dotted_attribute(Thread *t, Value object, Value name);

// What the `memo` attribute of a pickler or an unpickler gives.
typedef struct MemoProxy {
    Object header;
    Value owner;
} MemoProxy;
Value memo_proxy_new(Thread *t, const Type *type, Value owner);
extern const Method memo_proxy_reduce_method;

extern const Type pickler_type, unpickler_type, pickle_buffer_type;
extern const Method pickle_dump_method, pickle_dumps_method, pickle_load_method, pickle_loads_method;
