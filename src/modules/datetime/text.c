// Dates and times as text: ISO 8601, repr and strftime.
#include "base/number_text.h"
#include "base/utf8.h"
#include "modules/datetime/datetime.h"

static void append_digits(Buffer *out, const char *before, int64_t n, size_t count) {
    if (*before) buffer_append_byte(out, *before);
    if (!buffer_reserve(out, count)) return;
    write_digits(out->data + out->size, (uint64_t)n, count);
    out->size += count;
}

void buffer_append_offset(Buffer *out, int64_t offset, const char *separator) {
    int64_t size = offset < 0 ? -offset : offset, seconds = size / SECOND;
    append_digits(out, offset < 0 ? "-" : "+", seconds / 3600, 2);
    append_digits(out, separator, seconds / 60 % 60, 2);
    if (size % (60 * SECOND)) append_digits(out, separator, seconds % 60, 2);
    if (size % SECOND) append_digits(out, ".", size % SECOND, 6);
}

static void append_date(Buffer *out, const Moment *moment) {
    append_digits(out, "", moment->year, 4);
    append_digits(out, "-", moment->month, 2);
    append_digits(out, "-", moment->day, 2);
}

static bool append_clock(Thread *t, Buffer *out, const Moment *moment, const char *timespec) {
    static const char *const names[] = {"hours", "minutes", "seconds", "milliseconds", "microseconds"};
    enum { HOURS, MINUTES, SECONDS, MILLISECONDS, MICROSECONDS };
    size_t unit = microsecond_of(moment) ? MICROSECONDS : SECONDS;
    if (strcmp(timespec, "auto") != 0) {
        for (unit = HOURS; strcmp(timespec, names[unit]) != 0; unit++) {
            if (unit == MICROSECONDS) return raise_value_error(t, "Unknown timespec value");
        }
    }
    append_digits(out, "", moment->hour, 2);
    if (unit >= MINUTES) append_digits(out, ":", moment->minute, 2);
    if (unit >= SECONDS) append_digits(out, ":", moment->second, 2);
    if (unit == MILLISECONDS) append_digits(out, ".", microsecond_of(moment) / 1000, 3);
    if (unit == MICROSECONDS) append_digits(out, ".", microsecond_of(moment), 6);
    return true;
}

static bool append_zone_offset(Thread *t, Buffer *out, Value self, const char *separator) {
    int64_t offset = NAIVE;
    if (base_of(self) != &date_type && !moment_offset(t, self, &offset)) return false;
    if (offset != NAIVE) buffer_append_offset(out, offset, separator);
    return true;
}

// With no `timespec` there is only the date.
Value moment_iso_text(Thread *t, Value self, uint32_t separator, const char *timespec) {
    BUFFER(out, &t->allocator);
    if (as_moment(self)->month) append_date(&out, as_moment(self));
    if (as_moment(self)->month && timespec) buffer_append_code_point(&out, separator);
    if (timespec &&
        (!append_clock(t, &out, as_moment(self), timespec) || !append_zone_offset(t, &out, self, ":")))
        return VALUE_ERROR;
    return str_from_buffer(t, &out);
}

Value moment_str(Thread *t, Value self) {
    return call_method(t, self, NAME(isoformat), (Value[]){str_from_latin1(' ')}, is_datetime(self));
}

Value moment_repr(Thread *t, Value self) {
    const Moment *m = as_moment(self);
    const Type *base = base_of(self);
    BUFFER(out, &t->allocator);
    buffer_printf(&out, "%s(", type_of(self)->name);
    if (base != &time_type)
        buffer_printf(&out, "%d, %d, %d%s", m->year, m->month, m->day, base == &date_type ? "" : ", ");
    if (base != &date_type) buffer_printf(&out, "%d, %d", m->hour, m->minute);
    if (m->second || microsecond_of(m)) buffer_printf(&out, ", %d", m->second);
    if (microsecond_of(m)) buffer_printf(&out, ", %d", microsecond_of(m));
    if (m->fold && base == &datetime_type) buffer_append_c(&out, ", fold=1");
    if (base != &date_type && zone_of(self) != VALUE_NONE) {
        buffer_append_c(&out, ", tzinfo=");
        if (!buffer_append_repr(t, &out, m->zone)) return VALUE_ERROR;
    }
    buffer_append_c(&out, m->fold && base == &time_type ? ", fold=1)" : ")");
    return str_from_buffer(t, &out);
}

METHOD(moment_ctime, "ctime", "As in 'Sat Jun  6 16:26:11 1998'.") {
    Civil c = civil_of(self);
    return str_printf(t, "%.3s %.3s %2d %02d:%02d:%02d %04d",
                      weekday_names[(weekday_of(ordinal_of(c.year, c.month, c.day)) + 1) % 7],
                      month_names[c.month - 1], c.day, c.hour, c.minute, c.second, c.year);
}

// ---- strftime

static bool append_zone_name(Thread *t, Buffer *out, Value self) {
    OWNED Value name =
        base_of(self) == &date_type ? VALUE_NONE : moment_tzname_method.entry(t, self, NULL, 0, VALUE_EMPTY);
    if (!name || name == VALUE_NONE) return name;
    OWNED Value twice = str_from_c(t, "%%");
    OWNED Value escaped =
        twice ? CALL_METHOD(t, name, NAME(replace), str_from_latin1('%'), twice) : VALUE_ERROR;
    if (!escaped) return false;
    if (!is_str(escaped)) return raise_type_error(t, "tzname.replace() did not return a string");
    buffer_append_span(out, str_span(escaped));
    return true;
}

// Writes the directives that the C library lacks, pads differently, or is not needed for, and copies the
// rest.
static bool expand(Thread *t, Buffer *out, Value self, Civil civil, Span format) {
    for (const char *at = format.data, *end = at + format.size; at < end; at++) {
        if (*at != '%' || at + 1 == end) {
            buffer_append_byte(out, *at);
            continue;
        }
        bool has_colon = at[1] == ':' && at[2] == 'z';
        at += 1 + has_colon;
        switch (*at) {
            case 'Y': append_digits(out, "", civil.year, 4); break;
            case 'G': append_digits(out, "", week_date_of(civil).year, 4); break;
            case 'C': append_digits(out, "", civil.year / 100, 2); break;
            case 'm': append_digits(out, "", civil.month, 2); break;
            case 'd': append_digits(out, "", civil.day, 2); break;
            case 'H': append_digits(out, "", civil.hour, 2); break;
            case 'M': append_digits(out, "", civil.minute, 2); break;
            case 'S': append_digits(out, "", civil.second, 2); break;
            case 'f': append_digits(out, "", civil.microsecond, 6); break;
            case 'F': expand(t, out, self, civil, SPAN("%Y-%m-%d")); break;
            case 'z':
                if (!append_zone_offset(t, out, self, has_colon ? ":" : "")) return false;
                break;
            case 'Z':
                if (!append_zone_name(t, out, self)) return false;
                break;
            default: buffer_append(out, at - 1, 2);
        }
    }
    return true;
}

METHOD(moment_strftime, "strftime", "As text in the given format.", ARG(Str, format)) {
    Civil civil = civil_of(self);
    bool has_date = civil.month != 0;
    if (!has_date) civil.year = 1900, civil.month = civil.day = 1;
    BUFFER(out, &t->allocator);
    OWNED Value rest =
        expand(t, &out, self, civil, str_span(format)) ? str_from_buffer(t, &out) : VALUE_ERROR;
    if (!rest || !memchr(out.data, '%', out.size)) return take(&rest);
    OWNED Value fields = has_date ? call_method0(t, self, NAME(timetuple)) : moment_time_tuple(t, civil, -1);
    return fields ? time_strftime_method.entry(t, VALUE_NONE, VALUES(rest, fields), VALUE_EMPTY)
                  : VALUE_ERROR;
}

METHOD(moment_format, "__format__", "As strftime, or as str for an empty format.", POS(Str, format)) {
    return str_size(format) ? CALL_METHOD(t, self, NAME(strftime), format) : object_str(t, self);
}
