// groupby and tee: several iterators that draw from one source.
#include "modules/itertools/itertools.h"
#include "types/keys.h"

// ---- groupby

typedef struct GroupBy {
    Object header;
    Value source, function;
    Value item, key;  // Read ahead; VALUE_EMPTY once a group has given the item.
    Value group_key;
    uint64_t group_number;  // Only the newest group may draw.
} GroupBy;

typedef struct Grouper {
    Object header;
    Value parent, key;
    uint64_t number;
} Grouper;

METHOD(groupby_create, "groupby", "", ARG(Value, iterable), ARG_OR(Value, key, VALUE_NONE)) {
    OWNED Value source = get_iterator(t, iterable);
    GroupBy *groups = source ? object_new(t, as_type(self), 0) : NULL;
    if (!groups) return VALUE_ERROR;
    groups->source = take(&source);
    groups->function = retain(key);
    return as_value(groups);
}

static bool read_ahead(Thread *t, GroupBy *groups) {
    OWNED Value item = inner_next(t, groups->source);
    if (!item) return false;
    Value key = groups->function == VALUE_NONE ? retain(item) : CALL(t, groups->function, item);
    if (!key) return false;
    OWNED Value old_item = groups->item;
    OWNED Value old_key = groups->key;
    groups->item = take(&item);
    groups->key = key;
    return true;
}

// Whether the item that was read ahead has this key. Python code may take that item meanwhile.
static int is_in_group(Thread *t, const GroupBy *groups, Value group_key) {
    OWNED Value wanted = retain(group_key);
    OWNED Value key = retain(groups->key);
    return key ? keys_equal(t, wanted, key) : 1;
}

static int groupby_next_pair(Thread *t, Value self, Value pair[2]) {
    GroupBy *groups = (GroupBy *)self;
    groups->group_number++;
    for (;;) {
        int same = groups->group_key ? is_in_group(t, groups, groups->group_key) : 0;
        if (same == 0 && groups->key) break;
        if (same < 0 || !poll_step(t) || !read_ahead(t, groups)) return 0;
    }
    Grouper *grouper = object_new(t, &grouper_type, 0);
    if (!grouper) return 0;
    *grouper = (Grouper){grouper->header, retain(self), retain(groups->key), groups->group_number};
    pair[0] = retain(groups->key);
    pair[1] = as_value(grouper);
    replace(&groups->group_key, pair[0]);
    return 1;
}

static Value groupby_next(Thread *t, Value self) { return pair_as_tuple(t, self, groupby_next_pair); }

const Type groupby_type = {ITERTOOL(groupby, GroupBy, source, group_key), .next_pair = groupby_next_pair,
                           .doc = "Give (key, iterator) for each stretch of items that have equal keys."};

static Value grouper_next(Thread *t, Value self) {
    const Grouper *grouper = (Grouper *)self;
    GroupBy *groups = (GroupBy *)grouper->parent;
    if (groups->group_number != grouper->number || (!groups->item && !read_ahead(t, groups)))
        return VALUE_EMPTY;
    if (is_in_group(t, groups, grouper->key) <= 0) return VALUE_EMPTY;
    Value item = take(&groups->item);
    clear(&groups->key);
    return item;
}

const Type grouper_type = {
    STATIC_TYPE(grouper_type, "itertools._grouper"),
    ITERATOR_SLOTS(Grouper, parent, key, grouper_next),
    .flags = TYPE_CONTAINER,
};

// ---- tee. The items are kept in a chain of blocks, each of which lives until every reader has passed it.

enum { BLOCK_ITEMS = 58 };

typedef struct TeeBlock {
    Object header;
    Value source, following;
    Value items[BLOCK_ITEMS];
    uint32_t length;
    bool is_drawing;
} TeeBlock;

typedef struct Tee {
    Object header;
    Value block;
    size_t index;
} Tee;

const Type tee_block_type = {
    STATIC_TYPE(tee_block_type, "itertools._tee_dataobject"),
    .flags = TYPE_CONTAINER,
    .size = sizeof(TeeBlock),
    .fields = FIELDS(TeeBlock, source, items[BLOCK_ITEMS - 1]),
};

static Value block_new(Thread *t, Value source) {
    TeeBlock *block = object_new(t, &tee_block_type, 0);
    if (block) block->source = retain(source);
    return as_value(block);
}

static Value tee_at(Thread *t, Value block, size_t index) {
    Tee *tee = object_new(t, &tee_type, 0);
    if (tee) *tee = (Tee){tee->header, retain(block), index};
    return as_value(tee);
}

METHOD(tee_copy, "__copy__", "Return an independent iterator at the same place.") {
    return tee_at(t, ((Tee *)self)->block, ((Tee *)self)->index);
}

static Value tee_of(Thread *t, Value iterable) {
    OWNED Value source = get_iterator(t, iterable);
    if (source && is_exactly(source, &tee_type)) return tee_copy_body(t, source);
    OWNED Value block = source ? block_new(t, source) : VALUE_ERROR;
    return block ? tee_at(t, block, 0) : VALUE_ERROR;
}

static Value tee_next(Thread *t, Value self) {
    Tee *tee = (Tee *)self;
    while (tee->index == BLOCK_ITEMS) {
        TeeBlock *full = (TeeBlock *)tee->block;
        if (!full->following && !(full->following = block_new(t, full->source))) return VALUE_ERROR;
        tee->index = 0;
        replace(&tee->block, full->following);
    }
    TeeBlock *block = (TeeBlock *)tee->block;
    if (tee->index == block->length) {
        if (block->is_drawing) return raise_runtime_error(t, "cannot re-enter the tee iterator");
        block->is_drawing = true;
        Value item = inner_next(t, block->source);
        block->is_drawing = false;
        if (!item) return VALUE_EMPTY;
        block->items[block->length++] = item;
    }
    return retain(block->items[tee->index++]);
}

METHOD(tee_create, "_tee", "", POS(Value, iterable)) { return tee_of(t, iterable); }

const Type tee_type = {
    STATIC_TYPE(tee_type, "itertools._tee"), ITERATOR_SLOTS(Tee, block, block, tee_next),
    .flags = TYPE_CONTAINER | TYPE_WEAKREFS, .create = &tee_create_method,
    .methods = METHODS(&tee_copy_method),    .doc = "An iterator that can be copied.",
};

FUNCTION(itertools_tee, "tee", "Return n independent iterators over the items.", POS(Value, iterable),
         POS_OR(Size, n, 2)) {
    if (n < 0) return raise_value_error(t, "n must be >= 0");
    OWNED Value result = tuple_new(t, (size_t)n);
    for (ptrdiff_t i = 0; result && i < n; i++) {
        if (!(tuple_items(result)[i] = tee_of(t, i ? tuple_peek(result, 0) : iterable))) return VALUE_ERROR;
    }
    return take(&result);
}
