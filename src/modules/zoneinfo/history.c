// A zone's changes of offset: building the table from a TZif file, and finding a moment in it.
#include "modules/zoneinfo/zoneinfo.h"

// ---- Loading

// What `zoneinfo._common.load_data` returns: two columns about the changes, three about the settings, and
// the rule.
enum { SETTING_INDICES, TIMES, OFFSETS, SUMMER_FLAGS, NAMES, RULE_TEXT, PART_COUNT };

enum { USUAL_SUMMER_SHIFT = 3600 };
#define FARTHEST_TIME (INT64_C(1) << 62)  // Far beyond any datetime, and an offset can still be added.

static bool is_well_formed(Value data) {
    if (!is_tuple(data) || tuple_length(data) != PART_COUNT) return false;
    const Value *parts = tuple_items(data);
    for (int i = 0; i < RULE_TEXT; i++) {
        if (!is_tuple(parts[i])) return false;
        if (tuple_length(parts[i]) != tuple_length(parts[i < OFFSETS ? SETTING_INDICES : OFFSETS]))
            return false;
    }
    return parts[RULE_TEXT] == VALUE_NONE || is_bytes(parts[RULE_TEXT]);
}

static bool fill_setting_steal(Thread *t, Setting *setting, int64_t offset, int64_t shift, Value name) {
    *setting = (Setting){.name = name, .offset = offset};
    return name && (setting->utcoffset = delta_new(t, (__int128)offset * SECOND)) &&
           (setting->dst = delta_new(t, (__int128)shift * SECOND));
}

static bool is_summer(const History *history, Value flags, const Setting *setting) {
    return tuple_peek(flags, (size_t)(setting - history->settings)) != SMALL_INT(0);
}

static bool load_changes(Thread *t, History *history, const Value *parts) {
    size_t count = tuple_length(parts[TIMES]), listed = tuple_length(parts[OFFSETS]), first = 0;
    while (first < listed && is_summer(history, parts[SUMMER_FLAGS], &history->settings[first])) first++;
    const Setting *current = &history->settings[first < listed ? first : 0];
    if (count && !(history->changes = memory_allocate(t, array_size(0, count, sizeof(Change))))) return false;
    for (size_t i = 0; i < count; i++) {
        int64_t at, index;
        if (!poll_step(t) || !index_to_int64(t, tuple_peek(parts[TIMES], i), &at) ||
            !index_to_int64(t, tuple_peek(parts[SETTING_INDICES], i), &index))
            return false;
        if ((uint64_t)index >= listed)
            return raise_value_error(t, "Invalid transition index found while reading: %zd",
                                     (ptrdiff_t)index);
        history->changes[i] =
            (Change){MAX(-FARTHEST_TIME, MIN(at, FARTHEST_TIME)), current, &history->settings[index]};
        current = history->changes[i].after;
    }
    history->change_count = count;
    return true;
}

// A file says which settings are summer time, but not by how much. That is told from the first standard
// time that comes next to each.
static void infer_shifts(const History *history, Value flags, int64_t *shifts) {
    for (size_t i = 1; i < history->change_count; i++) {
        const Setting *setting = history->changes[i].after, *before = history->changes[i].before;
        size_t index = (size_t)(setting - history->settings);
        if (shifts[index] || !is_summer(history, flags, setting)) continue;
        if (!is_summer(history, flags, before)) shifts[index] = setting->offset - before->offset;
        // CPython does not look ahead from the last setting of the table.
        if (shifts[index] || i + 1 == history->change_count || index + 1 == tuple_length(flags)) continue;
        const Setting *next = history->changes[i + 1].after;
        if (!is_summer(history, flags, next)) shifts[index] = setting->offset - next->offset;
    }
}

static bool load_table(Thread *t, History *history, const Value *parts) {
    size_t count = tuple_length(parts[OFFSETS]);
    history->settings = memory_allocate_zeroed(t, array_size(0, count + 2, sizeof(Setting)));
    if (!history->settings) return false;
    history->setting_count = count + 2;
    for (size_t i = 0; i < count; i++) {
        int offset;
        if (!index_to_int(t, tuple_peek(parts[OFFSETS], i), &offset)) return false;
        history->settings[i].offset = offset;
    }
    SCOPED_MEMORY int64_t *shifts = memory_allocate_zeroed(t, array_size(0, count + 1, sizeof(int64_t)));
    if (!shifts || !load_changes(t, history, parts)) return false;
    infer_shifts(history, parts[SUMMER_FLAGS], shifts);
    for (size_t i = 0; i < count; i++) {
        Setting *setting = &history->settings[i];
        if (!shifts[i] && is_summer(history, parts[SUMMER_FLAGS], setting)) shifts[i] = USUAL_SUMMER_SHIFT;
        if (!poll_step(t) ||
            !fill_setting_steal(t, setting, setting->offset, shifts[i], retain(tuple_peek(parts[NAMES], i))))
            return false;
    }
    return true;
}

static bool load_rule(Thread *t, History *history, Value text) {
    Setting *seasons = history->settings + history->setting_count - 2;
    if (text == VALUE_NONE || as_bytes(text)->size == 0) {
        if (seasons == history->settings) return raise_value_error(t, "No time zone information found.");
        history->last =
            history->change_count ? history->changes[history->change_count - 1].after : seasons - 1;
        return true;
    }
    Span names[2];
    const int *offsets = history->rule.offsets;
    if (!rule_parse(t, text, &history->rule, names)) return false;
    history->last = seasons;
    for (int i = STANDARD; i <= (history->rule.has_summer ? SUMMER : STANDARD); i++) {
        if (!fill_setting_steal(t, &seasons[i], offsets[i], offsets[i] - offsets[STANDARD],
                                str_from_ascii(t, names[i])))
            return false;
    }
    return true;
}

// The columns, which may be lists, as tuples.
static Value read_parts(Thread *t, Value file) {
    OWNED Value data = call_library(t, "zoneinfo._common", NAME(load_data), VALUES(file));
    OWNED Value parts = data ? list_from_iterable(t, data) : VALUE_ERROR;
    if (!parts) return VALUE_ERROR;
    for (size_t i = 0; i < MIN(list_length(parts), (size_t)RULE_TEXT); i++) {
        OWNED Value given = retain(list_peek(parts, i));
        OWNED Value column = tuple_from_iterable(t, given);
        if (!column || !set_item(t, parts, small_int((int64_t)i), column)) return VALUE_ERROR;
    }
    return tuple_from_iterable(t, parts);
}

bool history_load(Thread *t, History *history, Value file) {
    OWNED Value data = read_parts(t, file);
    if (!data) return false;
    if (!is_well_formed(data)) return raise_value_error(t, "Invalid data result type: %R", data);
    if (!load_table(t, history, tuple_items(data)) || !load_rule(t, history, tuple_peek(data, RULE_TEXT)))
        return false;
    size_t listed = tuple_length(tuple_peek(data, OFFSETS));
    if (listed > 1 || history->rule.has_summer) return true;
    const Setting *first = history->settings, *last = history->last;
    int has_same_name = equals(t, first->name, last->name);
    history->is_fixed = has_same_name > 0 && first->offset == last->offset &&
                        delta_ticks(first->dst) == delta_ticks(last->dst);
    return has_same_name >= 0;
}

void history_clear(History *history) {
    History old = *history;
    *history = (History){0};
    for (size_t i = 0; i < old.setting_count; i++) {
        release(old.settings[i].utcoffset);
        release(old.settings[i].dst);
        release(old.settings[i].name);
    }
    memory_free(old.settings);
    memory_free(old.changes);
}

// ---- Finding

// A local time in a gap or a fold has two readings, of which a datetime's `fold` picks one.
typedef enum { READ_EARLIER, READ_LATER, READ_UTC } Reading;

static int64_t seconds_of(const Moment *moment) {
    return moment->ticks / SECOND - (int64_t)EPOCH_ORDINAL * SECONDS_IN_DAY;
}

static int64_t takes_effect(const Change *change, Reading reading) {
    int64_t before = change->before->offset, after = change->after->offset;
    return change->at + (reading == READ_UTC     ? 0
                         : reading == READ_LATER ? MIN(before, after)
                                                 : MAX(before, after));
}

// The change of that year which leads to the season that `moment` is in.
static Change change_by_rule(const History *history, const Moment *moment, Reading reading) {
    Change into[2];
    for (int season = STANDARD; season <= SUMMER; season++) {
        const Setting *before = &history->last[!season];
        int64_t local = yearly_time_in(&history->rule.starts[season], moment->year);
        into[season] = (Change){local - before->offset, before, &history->last[season]};
    }
    int64_t start = takes_effect(&into[SUMMER], reading), end = takes_effect(&into[STANDARD], reading),
            time = seconds_of(moment);
    return into[start < end ? start <= time && time < end : start <= time || time < end];
}

static bool is_past_table(const History *history, const Moment *moment, Reading reading) {
    return !history->change_count ||
           seconds_of(moment) > takes_effect(&history->changes[history->change_count - 1], reading);
}

// The last that has taken effect, or NULL.
static const Change *change_in_table(const History *history, const Moment *moment, Reading reading) {
    size_t low = 0, high = history->change_count;
    for (int64_t time = seconds_of(moment); low < high;) {
        size_t middle = (low + high) / 2;
        if (time < takes_effect(&history->changes[middle], reading)) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low ? &history->changes[low - 1] : NULL;
}

const Setting *history_at_local(const History *history, const Moment *moment) {
    Reading reading = moment->fold ? READ_LATER : READ_EARLIER;
    if (is_past_table(history, moment, reading))
        return history->rule.has_summer ? change_by_rule(history, moment, reading).after : history->last;
    const Change *change = change_in_table(history, moment, reading);
    return change ? change->after : history->changes[0].before;
}

static bool repeats(const Change *change, const Setting *now, const Moment *moment) {
    int64_t since = seconds_of(moment) - change->at;
    return since >= 0 && since < change->before->offset - now->offset;
}

const Setting *history_at_utc(const History *history, const Moment *moment, bool *is_repeated) {
    if (!is_past_table(history, moment, READ_UTC)) {
        const Change *change = change_in_table(history, moment, READ_UTC);
        *is_repeated = change && repeats(change, change->after, moment);
        return change ? change->after : history->changes[0].before;
    }
    Change change = history->rule.has_summer ? change_by_rule(history, moment, READ_UTC)
                                             : (Change){0, history->last, history->last};
    // The fold of the table's last change reaches into the time of the rule.
    *is_repeated = repeats(&change, change.after, moment) ||
                   (history->change_count &&
                    repeats(&history->changes[history->change_count - 1], change.after, moment));
    return change.after;
}
