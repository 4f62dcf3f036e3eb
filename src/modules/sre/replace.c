// `sub` and its templates. The result is built in one buffer, with no object for any piece of it.
#include "base/search.h"
#include "modules/sre/sre.h"

typedef struct Template {
    Object header;
    Value parts;  // A tuple: literal, group number, literal, and so on to a last literal.
    size_t highest_group;
} Template;

const Type sre_template_type = {
    STATIC_TYPE(sre_template_type, "_sre.SRE_Template"),
    .size = sizeof(Template),
    .flags = TYPE_CONTAINER,
    .fields = FIELDS(Template, parts, parts),
};

FUNCTION(sre_template, "template", "Make a template from the parts that re has parsed.", POS(Value, pattern),
         POS(Value, items)) {
    if (!is_list(items)) return raise_type_error(t, "template() argument 2 must be list, not %T", items);
    Template *template = object_new(t, &sre_template_type, 0);
    OWNED Value result = as_value(template);
    if (!template || !(template->parts = tuple_from_iterable(t, items))) return VALUE_ERROR;
    if (tuple_length(template->parts) % 2 == 0) return raise_type_error(t, "invalid template");
    for (size_t i = 1; i < tuple_length(template->parts); i += 2) {
        Value group = tuple_peek(template->parts, i);
        if (!is_int(group)) return raise_type_error(t, "an integer is required");
        if (!is_small_int(group) || small_int_value(group) < 0)
            return raise_type_error(t, "invalid template");
        template->highest_group = MAX(template->highest_group, (size_t)small_int_value(group));
    }
    return take(&result);
}

Value template_for(Thread *t, Value self, Value replacement) {
    Pattern *pattern = as_pattern(self);
    if (replacement == pattern->last_replacement) return retain(pattern->last_template);
    // `re` keeps templates by their text, which must therefore be hashable.
    OWNED Value text = is_str(replacement)       ? str_exact(t, replacement)
                       : has_buffer(replacement) ? bytes_from_object(t, replacement)
                                                 : retain(replacement);
    OWNED Value parse = text ? import_attribute(t, "re", NAME(_compile_template)) : VALUE_ERROR;
    OWNED Value template = parse ? CALL(t, parse, self, text) : VALUE_ERROR;
    if (!template) return VALUE_ERROR;
    if (!is_exactly(template, &sre_template_type))
        return raise_runtime_error(t, "the result of compiling a replacement string is %T", template);
    if (((Template *)template)->highest_group > pattern->group_count)
        return raise_index_error(t, "no such group");
    if (text == replacement) {
        OWNED Value old_text = take(&pattern->last_replacement);
        OWNED Value old_template = take(&pattern->last_template);
        pattern->last_replacement = retain(text);
        pattern->last_template = retain(template);
    }
    return take(&template);
}

static bool append_piece(Thread *t, Buffer *out, Value piece, bool is_text, size_t index) {
    SUBJECT(text);
    if (is_text ? !is_str(piece) : !has_buffer(piece)) {
        return raise_type_error(t, "sequence item %zu: expected %s, %T found", index,
                                is_text ? "str instance" : "a bytes-like object", piece);
    }
    if (!subject_open(t, &text, piece)) return false;
    buffer_append_span(out, text.bytes);
    return !out->failed;
}

bool template_expand(Thread *t, Buffer *out, Value template, bool is_text,
                     Span (*group_text)(const void *source, size_t group), const void *source) {
    Value parts = ((Template *)template)->parts;
    for (size_t i = 0; i < tuple_length(parts); i++) {
        Value part = tuple_peek(parts, i);
        if (i % 2) {
            buffer_append_span(out, group_text(source, (size_t)small_int_value(part)));
        } else if (is_text && is_str(part)) {
            buffer_append_span(out, str_span(part));
        } else if (!append_piece(t, out, part, is_text, i)) {
            return false;
        }
    }
    return !out->failed;
}

static Span running_group(const void *matcher, size_t group) { return matcher_group(matcher, group); }

static Value substitute(Thread *t, Value self, Value replacement, Value string, ptrdiff_t limit,
                        ptrdiff_t *count) {
    SUBJECT(literal);
    bool is_function = is_callable(replacement),
         is_literal = !is_function && (is_str(replacement) || has_buffer(replacement));
    if (is_literal && !subject_open(t, &literal, replacement)) return VALUE_ERROR;
    is_literal = is_literal && !memchr(literal.bytes.data, '\\', literal.bytes.size);
    OWNED Value template = is_function || is_literal ? VALUE_NONE : template_for(t, self, replacement);
    SUBJECT(subject);
    MATCHER(matcher);
    if (!template || !pattern_prepare(t, self, &subject, &matcher, string, 0, PTRDIFF_MAX))
        return VALUE_ERROR;

    BUFFER(out, &t->allocator);
    const char *rest = matcher.stop;
    size_t pieces = 0;
    for (*count = 0; (limit == 0 || *count < limit) && !out.failed && poll_step(t) &&
                     matcher_run(&matcher, MODE_SEARCH) > 0;
         ++*count, pieces++) {
        buffer_append_span(&out, span_between(rest, matcher.start));
        pieces += rest < matcher.start;
        rest = matcher.stop;
        if (is_literal && literal.is_text == subject.is_text) {
            buffer_append_span(&out, literal.bytes);
        } else if (is_function || is_literal) {
            OWNED Value match = is_function ? match_new(t, self, &subject, &matcher) : VALUE_NONE;
            OWNED Value piece = is_literal ? retain(replacement)
                                : match    ? CALL(t, replacement, match)
                                           : VALUE_ERROR;
            if (!piece || (piece != VALUE_NONE && !append_piece(t, &out, piece, subject.is_text, pieces)))
                return VALUE_ERROR;
        } else if (!template_expand(t, &out, template, subject.is_text, running_group, &matcher)) {
            return VALUE_ERROR;
        }
    }
    if (error_pending(t)) return VALUE_ERROR;
    if (*count == 0) return subject_piece(t, &subject, subject.bytes);
    buffer_append_span(&out, span_between(rest, matcher.end));
    return subject.is_text ? str_from_buffer(t, &out) : bytes_from_buffer(t, &out);
}

METHOD(pattern_sub, "sub", "Replace matches with a template, or with what a function returns for each.",
       ARG(Value, repl), ARG(Value, string), ARG_OR(Size, count, 0)) {
    return substitute(t, self, repl, string, count, &(ptrdiff_t){0});
}

METHOD(pattern_subn, "subn", "Like sub, but return the new string and the number of replacements.",
       ARG(Value, repl), ARG(Value, string), ARG_OR(Size, count, 0)) {
    ptrdiff_t made = 0;
    Value result = substitute(t, self, repl, string, count, &made);
    return TUPLE_STEAL(t, result, small_int(made));
}
