// Finding children by their tag, and walking a whole tree.
#include "modules/elementtree/elementtree.h"
#include "types/iterators.h"

static int has_tag(Thread *t, Value element, Value tag) {
    OWNED Value own = retain_or_none(as_element(element)->tag);
    return equals(t, own, tag);
}

// ---- Children

// Whether the path is only a tag, which needs no ElementPath. Its namespace may have any characters.
static bool is_plain_tag(Value path, Value namespaces) {
    if (namespaces != VALUE_NONE || (!is_str(path) && !is_bytes(path))) return false;
    Span text = is_str(path) ? str_span(path) : bytes_span(path);
    bool is_in_namespace = false;
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        if (c == '}' && text.data[0] == '{' && (i == 1 || (i == 2 && text.data[1] == '*'))) return false;
        if (c == '{' || c == '}') is_in_namespace = c == '{';
        if (!is_in_namespace && (c == '/' || c == '*' || c == '[' || c == '@' || c == '.')) return false;
    }
    return true;
}

static Value search_by_path(Thread *t, Value function_name, const Value *args, size_t count) {
    return call_library(t, "xml.etree.ElementPath", function_name, args, count);
}

// The first from `*index` on, which is moved past it. VALUE_EMPTY if there is none, or on failure.
static Value next_child_with_tag(Thread *t, Value element, Value tag, size_t *index) {
    while (poll_step(t)) {
        OWNED Value child = retain(child_peek(element, (*index)++));
        int matches = child ? has_tag(t, child, tag) : -1;
        if (matches) return matches > 0 ? take(&child) : VALUE_EMPTY;
    }
    return VALUE_ERROR;
}

METHOD(element_find, "find", "The first element that path matches, or None.", ARG(Value, path),
       ARG_OR(Value, namespaces, VALUE_NONE)) {
    if (!is_plain_tag(path, namespaces)) return search_by_path(t, NAME(find), VALUES(self, path, namespaces));
    Value child = next_child_with_tag(t, self, path, &(size_t){0});
    return child ? child : none_if(!error_pending(t));
}

METHOD(element_findtext, "findtext", "The text of the first element that path matches, or default.",
       ARG(Value, path), ARG_OR(Value, default_, VALUE_NONE), ARG_OR(Value, namespaces, VALUE_NONE)) {
    if (!is_plain_tag(path, namespaces))
        return search_by_path(t, NAME(findtext), VALUES(self, path, default_, namespaces));
    OWNED Value child = next_child_with_tag(t, self, path, &(size_t){0});
    if (!child) return error_pending(t) ? VALUE_ERROR : retain(default_);
    Value text = retain_or_none(as_element(child)->text);
    return text == VALUE_NONE ? EMPTY_STR : text;
}

METHOD(element_findall, "findall", "A list of the elements that path matches.", ARG(Value, path),
       ARG_OR(Value, namespaces, VALUE_NONE)) {
    if (!is_plain_tag(path, namespaces))
        return search_by_path(t, NAME(findall), VALUES(self, path, namespaces));
    OWNED Value found = list_new(t);
    size_t index = 0;
    while (found && list_append_steal(t, found, next_child_with_tag(t, self, path, &index))) continue;
    return error_pending(t) ? VALUE_ERROR : take(&found);
}

METHOD(element_iterfind, "iterfind", "An iterator over the elements that path matches.", ARG(Value, path),
       ARG_OR(Value, namespaces, VALUE_NONE)) {
    return search_by_path(t, NAME(iterfind), VALUES(self, path, namespaces));
}

// ---- Whole trees

typedef struct Level {
    Value element;
    size_t next_child;
} Level;

typedef struct Walk {
    Object header;
    Value root;  // Until it has been entered.
    Value tag;   // None for all elements, and VALUE_EMPTY for the text.
    Level *levels;
    size_t depth, capacity;
} Walk;

static bool enter(Thread *t, Walk *walk, Value element) {
    if (walk->depth == walk->capacity) {
        size_t capacity = MAX(2 * walk->capacity, (size_t)8);
        Level *levels = memory_resize(t, walk->levels, array_size(0, capacity, sizeof(Level)));
        if (!levels) return false;
        walk->levels = levels;
        walk->capacity = capacity;
    }
    walk->levels[walk->depth++] = (Level){retain(element), 0};
    return true;
}

// The next element that the walk enters or leaves. VALUE_EMPTY at the end, or on failure.
static Value step(Thread *t, Walk *walk, bool *is_leaving) {
    OWNED Value element = take(&walk->root);
    if (!element && walk->depth == 0) return VALUE_EMPTY;
    if (!element) {
        Level *level = &walk->levels[walk->depth - 1];
        element = retain(child_peek(level->element, level->next_child++));
    }
    *is_leaving = !element;
    if (*is_leaving) return walk->levels[--walk->depth].element;
    return enter(t, walk, element) ? take(&element) : VALUE_ERROR;
}

static Value walk_next(Thread *t, Value self) {
    Walk *walk = (Walk *)self;
    while (poll_step(t)) {
        bool is_leaving;
        OWNED Value item = step(t, walk, &is_leaving);
        if (!item) break;
        if (is_leaving && (walk->tag || walk->depth == 0)) continue;  // The root's tail is outside it.
        if (!walk->tag)
            replace_steal(&item,
                          retain_or_none(is_leaving ? as_element(item)->tail : as_element(item)->text));
        int is_wanted = !walk->tag                ? is_true(t, item)
                        : walk->tag == VALUE_NONE ? 1
                                                  : has_tag(t, item, walk->tag);
        if (is_wanted) return is_wanted > 0 ? take(&item) : VALUE_ERROR;
    }
    return VALUE_EMPTY;
}

static void walk_traverse(Value self, Visitor *visitor) {
    const Walk *walk = (Walk *)self;
    for (size_t i = 0; i < walk->depth; i++) visit(visitor, walk->levels[i].element);
}

static void walk_clear(Value self) {
    Walk *walk = (Walk *)self;
    while (walk->depth > 0) release(walk->levels[--walk->depth].element);
    memory_free(walk->levels);
    walk->levels = NULL;
    walk->capacity = 0;
}

static const Type walk_type = {
    STATIC_TYPE(walk_type, "_elementtree._element_iterator"),
    .flags = TYPE_CONTAINER,
    ITERATOR_SLOTS(Walk, root, tag, walk_next),
    .traverse = walk_traverse,
    .clear = walk_clear,
};

static Value walk_new(Thread *t, Value root, Value tag) {
    Walk *walk = object_new(t, &walk_type, 0);
    if (!walk) return VALUE_ERROR;
    walk->root = retain(root);
    walk->tag = retain(tag);
    return as_value(walk);
}

METHOD(element_iter, "iter",
       "This element and all below it, in document order; with tag, those that have it.",
       ARG_OR(Value, tag, VALUE_NONE)) {
    bool is_wildcard =
        is_str(tag) ? str_equals_c(tag, "*") : is_bytes(tag) && span_equals(bytes_span(tag), SPAN("*"));
    return walk_new(t, self, is_wildcard ? VALUE_NONE : tag);
}

METHOD(element_itertext, "itertext", "All the text within this element, in document order.") {
    return walk_new(t, self, VALUE_EMPTY);
}
