// CPython's marshal format. A code object alone differs: it is its file name, a checksum and an image.
#pragma once

#include "modules/module.h"

enum {
    MARSHAL_VERSION = 5,
    MARSHAL_DEEPEST = 2000,
    MARSHAL_REMEMBERED = 0x80,  // Added to the tag of an object that a later MARK_REFERENCE may name.
    MARSHAL_DIGIT_BITS = 15,
};

typedef enum {
    MARK_NULL = '0',
    MARK_NONE = 'N',
    MARK_FALSE = 'F',
    MARK_TRUE = 'T',
    MARK_STOP_ITERATION = 'S',
    MARK_ELLIPSIS = '.',
    MARK_INT = 'i',
    MARK_INT64 = 'I',
    MARK_LONG = 'l',
    MARK_FLOAT_TEXT = 'f',
    MARK_FLOAT = 'g',
    MARK_COMPLEX_TEXT = 'x',
    MARK_COMPLEX = 'y',
    MARK_BYTES = 's',
    MARK_STR = 'u',
    MARK_STR_INTERNED = 't',
    MARK_ASCII = 'a',
    MARK_ASCII_INTERNED = 'A',
    MARK_SHORT_ASCII = 'z',
    MARK_SHORT_ASCII_INTERNED = 'Z',
    MARK_TUPLE = '(',
    MARK_SHORT_TUPLE = ')',
    MARK_LIST = '[',
    MARK_DICT = '{',
    MARK_SET = '<',
    MARK_FROZENSET = '>',
    MARK_SLICE = ':',
    MARK_REFERENCE = 'r',
    MARK_IMAGE = 'o',
} MarshalMark;

Value marshal_write(Thread *t, Value value, int version, bool allow_code);
// Reads from `file` unless that is VALUE_EMPTY, and takes no more from it than the value needs.
Value marshal_read(Thread *t, Span bytes, Value file, bool allow_code);
