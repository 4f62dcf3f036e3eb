// The file that a compilation names, for quoting in errors.
#pragma once

#include "model/value.h"

// A line, counted from 1, with its ending; None if there is no such line or file.
Value source_file_line(Thread *t, Value filename, int line);
Value source_text_line(Thread *t, Span text, int line);
