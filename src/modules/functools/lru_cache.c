// The wrapper that `functools.lru_cache` makes. Its dict is kept in order of use, the stalest first.
#include "modules/functools/functools.h"
#include "types/dict/table.h"
#include "types/iterators.h"
#include "types/keys.h"
#include "types/sequence.h"

typedef struct LruCache {
    Object header;
    Value attributes;
    Value function, results, info_class;
    size_t most;  // SIZE_MAX without a limit.
    int64_t hits, misses;
    bool is_typed;
} LruCache;

static LruCache *as_cache(Value v) { return (LruCache *)v; }

// Stands between the positional arguments and the keywords in a key.
static const Object keyword_mark = STATIC_OBJECT(&object_type);

static Value key_for(Thread *t, const LruCache *cache, const Value *args, size_t count, Value names) {
    if (likely(!names && !cache->is_typed)) {
        bool is_its_own_key = count == 1 && (is_exact_int(args[0]) || is_exact_str(args[0]));
        return is_its_own_key ? retain(args[0]) : tuple_from_values(t, args, count);
    }
    size_t named = keyword_count(names), length = 0;
    SCRATCH_VALUES(parts, t, 2 * count + 3 * named + 1);
    if (!parts) return VALUE_ERROR;
    for (size_t i = 0; i < count + named; i++) {
        if (i == count) parts[length++] = as_value(&keyword_mark);
        if (i >= count) parts[length++] = tuple_peek(names, i - count);
        parts[length++] = args[i];
        if (cache->is_typed) parts[length++] = as_value(type_of(args[i]));
    }
    return length ? tuple_from_values(t, parts, length) : EMPTY_TUPLE;
}

static bool remember(Thread *t, const LruCache *cache, Value key, Hash hash, Value result) {
    if (!dict_set_hashed(t, cache->results, key, hash, result)) return false;
    if (dict_length(cache->results) > cache->most) {
        DictEntry stalest = dict_take_entry(t, cache->results, dict_outer_entry(cache->results, false));
        release(stalest.key);
        release(stalest.value);
    }
    return true;
}

static Value lru_cache_call(Thread *t, Value self, const Value *args, size_t count, Value names) {
    LruCache *cache = as_cache(self);
    OWNED Value key = VALUE_EMPTY;
    Hash hash = 0;
    if (cache->most > 0) {
        key = key_for(t, cache, args, count, names);
        if (!key || (hash = key_hash(t, key)) == -1) return VALUE_ERROR;
        DictEntry *entry = dict_find(t, cache->results, key, hash);
        if (entry) {
            cache->hits++;
            Value result = entry->value;
            bool ok = cache->most == SIZE_MAX || dict_move_entry(t, cache->results, entry, true);
            return ok ? retain(result) : VALUE_ERROR;
        }
    }
    if (error_pending(t) || !check_stack(t, " while calling a Python object")) return VALUE_ERROR;
    cache->misses++;
    OWNED Value result = call(t, cache->function, args, count, names);
    return result && (!key || remember(t, cache, key, hash, result)) ? take(&result) : VALUE_ERROR;
}

METHOD(lru_cache_create, "lru_cache", "", ARG(Value, user_function), ARG(Value, maxsize), ARG(Bool, typed),
       ARG(Value, cache_info_type)) {
    if (!is_callable(user_function)) return raise_type_error(t, "the first argument must be callable");
    ptrdiff_t most = 0;
    if (maxsize != VALUE_NONE) {
        if (!has_index(maxsize)) return raise_type_error(t, "maxsize should be integer or None");
        if (!index_to_size(t, maxsize, &overflow_error_type, &most)) return VALUE_ERROR;
    }
    OWNED Value results = dict_new(t);
    LruCache *cache = results ? object_new(t, as_type(self), 0) : NULL;
    if (!cache) return VALUE_ERROR;
    cache->function = retain(user_function);
    cache->results = take(&results);
    cache->info_class = retain(cache_info_type);
    cache->most = maxsize == VALUE_NONE ? SIZE_MAX : (size_t)MAX(most, 0);
    cache->is_typed = typed;
    return as_value(cache);
}

METHOD(lru_cache_info, "cache_info", "Return the hits, the misses, the limit and the current size.") {
    const LruCache *cache = as_cache(self);
    OWNED Value most = cache->most == SIZE_MAX ? VALUE_NONE : int_from_uint64(t, cache->most);
    if (!most) return VALUE_ERROR;
    return CALL(t, cache->info_class, small_int(cache->hits), small_int(cache->misses), most,
                small_int((int64_t)dict_length(cache->results)));
}

METHOD(lru_cache_clear, "cache_clear", "Forget the results and the counts.") {
    as_cache(self)->hits = as_cache(self)->misses = 0;
    dict_clear(as_cache(self)->results);
    return VALUE_NONE;
}

METHOD(lru_cache_reduce, "__reduce__", REDUCE_DOC) { return get_attribute(t, self, NAME(__qualname__)); }
METHOD(lru_cache_copy, "__copy__", "Return the wrapper itself.") { return retain(self); }
METHOD(lru_cache_deepcopy, "__deepcopy__", "Return the wrapper itself.", POS(Value, memo)) {
    return retain(self);
}

const Type lru_cache_type = {
    STATIC_TYPE(lru_cache_type, "functools._lru_cache_wrapper"),
    .flags = TYPE_CONTAINER | TYPE_WEAKREFS | TYPE_BINDS_SELF,
    .size = sizeof(LruCache),
    .dict_offset = offsetof(LruCache, attributes),
    .fields = FIELDS(LruCache, function, info_class),
    .create = &lru_cache_create_method,
    .call = lru_cache_call,
    .descriptor_get = bind_like_function,
    .methods = METHODS(&lru_cache_info_method, &lru_cache_clear_method, &lru_cache_reduce_method,
                       &lru_cache_copy_method, &lru_cache_deepcopy_method),
    .attributes = ATTRIBUTES(GETTER_SETTER("__dict__", generic_get_dict, generic_set_dict)),
    .doc = "A callable that remembers the most recently used results of another.",
};
