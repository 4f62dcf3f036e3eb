// The `_zoneinfo` module: the ZoneInfo class and its caches.
#include "modules/zoneinfo/zoneinfo.h"

enum { RECENT_ZONES = 8 };

typedef struct Zone {
    Object header;
    Value key, file_repr;  // Only a zone made by `from_file` has the second.
    bool is_cached;
    History history;
} Zone;

// These are for ZoneInfo itself. A subclass has its own `_weak_cache`, and keeps no zone alive.
typedef struct State {
    Value alive;   // A WeakValueDictionary, so that one key gives one object.
    Value recent;  // A dict, oldest first, so that a zone in common use is not read again.
} State;

extern const ModuleDefinition _zoneinfo_module;
static const Type zone_type;

static State *state_of(Thread *t) { return module_state(t, &_zoneinfo_module); }
static Zone *as_zone(Value v) { return (Zone *)v; }

// ---- Loading

// The object comes last, so that no Python code can meet one that is half built.
static Value zone_load(Thread *t, Value class_object, Value file, Value key) {
    __attribute__((cleanup(history_clear))) History history = {0};
    Zone *zone = history_load(t, &history, file) ? object_new(t, as_type(class_object), 0) : NULL;
    if (!zone) return VALUE_ERROR;
    zone->key = retain(key);
    zone->history = history;
    history = (History){0};
    return as_value(zone);
}

static Value open_by_key(Thread *t, Value key) {
    OWNED Value path = call_library(t, "zoneinfo._tzpath", NAME(find_tzfile), VALUES(key));
    if (!path) return VALUE_ERROR;
    return path == VALUE_NONE ? call_library(t, "zoneinfo._common", NAME(load_tzdata), VALUES(key))
                              : call_library(t, "io", NAME(open), VALUES(path, NAME(rb)));
}

CLASS_METHOD(zone_no_cache, "no_cache", "A new object for the zone, which the cache does not know.",
             ARG(Value, key)) {
    OWNED Value file = open_by_key(t, key);
    if (!file) return VALUE_ERROR;
    OWNED Value zone = zone_load(t, self, file, key);
    Value failure = error_take(t);
    release(call_method0(t, file, NAME(close)));
    if (failure) error_chain_steal(t, failure);
    return error_pending(t) ? VALUE_ERROR : take(&zone);
}

CLASS_METHOD(zone_from_file, "from_file", "The zone in an open TZif file.", POS(Value, file_obj),
             ARG_OR(Value, key, VALUE_NONE)) {
    OWNED Value description = object_repr(t, file_obj);
    Value zone = description ? zone_load(t, self, file_obj, key) : VALUE_ERROR;
    if (zone) as_zone(zone)->file_repr = take(&description);
    return zone;
}

// ---- The caches

static Value weak_cache_new(Thread *t) {
    return call_library(t, "weakref", NAME(WeakValueDictionary), NULL, 0);
}

static Value weak_cache_of(Thread *t, Value class_object) {
    return as_type(class_object) == &zone_type ? retain(state_of(t)->alive)
                                               : get_attribute(t, class_object, NAME(_weak_cache));
}

static Value shared_zone(Thread *t, Value class_object, Value key) {
    OWNED Value cache = weak_cache_of(t, class_object);
    OWNED Value zone = cache ? CALL_METHOD(t, cache, NAME(get), key, VALUE_NONE) : VALUE_ERROR;
    if (zone == VALUE_NONE) {
        OWNED Value loaded = zone_no_cache_body(t, class_object, key);
        if (!loaded) return VALUE_ERROR;
        as_zone(loaded)->is_cached = true;
        zone = CALL_METHOD(t, cache, NAME(setdefault), key, loaded);
    }
    if (!zone || is_instance(zone, as_type(class_object))) return take(&zone);
    return raise_runtime_error(t, "Unexpected instance of %T in %N weak cache for key %R", zone,
                               as_type(class_object), key);
}

static bool remember(Thread *t, Value recent, Value key, Value zone) {
    if (!dict_set(t, recent, key, zone)) return false;
    DictCursor oldest = {0};
    if (dict_length(recent) <= RECENT_ZONES || !dict_next(recent, &oldest)) return true;
    OWNED Value oldest_key = retain(oldest.key);
    return dict_remove(t, recent, oldest_key, NULL) >= 0;
}

METHOD(zone_create, "ZoneInfo", "", ARG(Value, key)) {
    if (as_type(self) != &zone_type) return shared_zone(t, self, key);
    Value recent = state_of(t)->recent;
    OWNED Value zone = VALUE_EMPTY;
    if (dict_remove(t, recent, key, &zone) == 0) zone = shared_zone(t, self, key);
    return zone && remember(t, recent, key, zone) ? take(&zone) : VALUE_ERROR;
}

CLASS_METHOD(zone_clear_cache, "clear_cache", "Forget the zones with only_keys, or all of them.",
             KEY_OR(Value, only_keys, VALUE_NONE)) {
    OWNED Value cache = weak_cache_of(t, self);
    if (!cache) return VALUE_ERROR;
    bool has_recent = as_type(self) == &zone_type;
    if (only_keys == VALUE_NONE) {
        if (has_recent) dict_clear(state_of(t)->recent);
        return none_if(succeeded(call_method0(t, cache, NAME(clear))));
    }
    ITERATION(keys, t, only_keys);
    while (iteration_next(t, &keys)) {
        if (has_recent && dict_remove(t, state_of(t)->recent, keys.item, NULL) < 0) return VALUE_ERROR;
        if (!succeeded(CALL_METHOD(t, cache, NAME(pop), keys.item, VALUE_NONE))) return VALUE_ERROR;
    }
    return none_if(!error_pending(t));
}

CLASS_METHOD(zone_init_subclass, "__init_subclass__", "Give the subclass a cache of its own.", REST(args),
             KEYWORDS(kwargs)) {
    OWNED Value cache = weak_cache_new(t);
    return none_if(cache && set_attribute(t, self, NAME(_weak_cache), cache));
}

// ---- tzinfo's methods

// NULL if `dt` is None and the offset varies, and on failure.
static const Setting *setting_at(Thread *t, Value self, Value dt) {
    const History *history = &as_zone(self)->history;
    if (dt == VALUE_NONE) return history->is_fixed ? history->last : NULL;
    if (is_datetime(dt)) return history_at_local(history, as_moment(dt));
    raise_missing_attribute(t, dt, is_instance(dt, &date_type) ? NAME(hour) : NAME(toordinal));
    return NULL;
}

METHOD(zone_utcoffset, "utcoffset", UTCOFFSET_DOC, POS(Value, dt)) {
    const Setting *setting = setting_at(t, self, dt);
    return setting ? retain(setting->utcoffset) : none_if(!error_pending(t));
}

METHOD(zone_dst, "dst", DST_DOC, POS(Value, dt)) {
    const Setting *setting = setting_at(t, self, dt);
    return setting ? retain(setting->dst) : none_if(!error_pending(t));
}

METHOD(zone_tzname, "tzname", TZNAME_DOC, POS(Value, dt)) {
    const Setting *setting = setting_at(t, self, dt);
    return setting ? retain(setting->name) : none_if(!error_pending(t));
}

METHOD(zone_fromutc, "fromutc", FROMUTC_DOC, POS(Value, dt)) {
    if (!check_in_zone(t, self, dt)) return VALUE_ERROR;
    bool is_repeated;
    const Setting *setting = history_at_utc(&as_zone(self)->history, as_moment(dt), &is_repeated);
    OWNED Value local = binary_operation(t, BINARY_ADD, dt, setting->utcoffset);
    if (!local || !is_repeated) return take(&local);
    OWNED Value replace_fields = get_attribute(t, local, NAME(replace));
    OWNED Value names = replace_fields ? TUPLE(t, NAME(fold)) : VALUE_ERROR;
    return names ? call(t, replace_fields, &(Value){SMALL_INT(1)}, 0, names) : VALUE_ERROR;
}

// ---- Pickling and text

METHOD(zone_reduce, "__reduce__", "Pickle it by its key.") {
    const Zone *zone = as_zone(self);
    if (zone->file_repr) {
        OWNED Value error = import_attribute(t, "pickle", NAME(PicklingError));
        OWNED Value message =
            error ? str_from_c(t, "Cannot pickle a ZoneInfo file from a file stream.") : VALUE_ERROR;
        if (!message) return VALUE_ERROR;
        return raise_with(t, is_exception_class(error) ? as_type(error) : &type_error_type, message);
    }
    OWNED Value maker = get_attribute(t, self, NAME(_unpickle));
    return maker ? TUPLE_STEAL(t, take(&maker), TUPLE(t, zone->key, small_int(zone->is_cached)))
                 : VALUE_ERROR;
}

CLASS_METHOD(zone_unpickle, "_unpickle", "The zone that a pickle names.", POS(Value, key),
             POS(Bool, from_cache)) {
    return from_cache ? CALL(t, self, key) : zone_no_cache_body(t, self, key);
}

static Value zone_repr(Thread *t, Value self) {
    const Zone *zone = as_zone(self);
    if (zone->key == VALUE_NONE && zone->file_repr)
        return str_printf(t, "%T.from_file(%S)", self, zone->file_repr);
    return str_printf(t, "%T(key=%R)", self, zone->key ? zone->key : VALUE_NONE);
}

static Value zone_str(Thread *t, Value self) {
    Value key = as_zone(self)->key;
    return key && key != VALUE_NONE ? retain(key) : zone_repr(t, self);
}

static void zone_clear(Value self) { history_clear(&as_zone(self)->history); }

static const Type zone_type = {
    STATIC_TYPE(zone_type, "zoneinfo.ZoneInfo"),
    .doc = "A zone of the IANA database, such as Europe/Paris.",
    .base = &tzinfo_type,
    .flags = TYPE_CONTAINER | TYPE_SUBCLASSABLE | TYPE_WEAKREFS,
    .size = sizeof(Zone),
    .fields = FIELDS(Zone, key, file_repr),
    .clear = zone_clear,
    .create = &zone_create_method,
    .repr = zone_repr,
    .str = zone_str,
    .methods = METHODS(&zone_no_cache_method, &zone_from_file_method, &zone_clear_cache_method,
                       &zone_init_subclass_method, &zone_utcoffset_method, &zone_dst_method,
                       &zone_tzname_method, &zone_fromutc_method, &zone_reduce_method, &zone_unpickle_method),
    .attributes = ATTRIBUTES(MEMBER("key", Zone, key)),
};

static bool fill_zoneinfo(Thread *t, Value module) {
    State *state = state_of(t);
    if (!state) return false;
    return (state->recent || (state->recent = dict_new(t))) &&
           (state->alive || (state->alive = weak_cache_new(t)));
}

MODULE(_zoneinfo, .doc = "The native part of zoneinfo.", .types = TYPES(&zone_type), .fill = fill_zoneinfo,
       .state_size = sizeof(State), .state_fields = FIELDS(State, alive, recent));
