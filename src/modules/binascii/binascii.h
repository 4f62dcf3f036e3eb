// What the files of `binascii` share.
#pragma once

#include "types/text/text.h"

// Bytes, or a str that is ASCII.
typedef Span ParamAscii;
bool convert_ascii(Thread *t, Value v, Span *result, BufferView *view);
#define convert_Ascii(t, v, result, site) convert_ascii(t, v, result, &views[(site).index])

extern const Method a2b_qp_method, b2a_qp_method;
