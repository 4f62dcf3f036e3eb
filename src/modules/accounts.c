// The `pwd` and `grp` modules: the system's users and groups.
#include <grp.h>
#include <pwd.h>

#include "modules/os_arguments.h"

extern const ModuleDefinition pwd_module, grp_module;

static Value *record_class(Thread *t, bool is_group) {
    return module_state(t, is_group ? &grp_module : &pwd_module);
}

static Value user_new(Thread *t, const struct passwd *user) {
    return record_new_steal(
        t, *record_class(t, false),
        VALUES(text_or_none(t, user->pw_name), text_or_none(t, user->pw_passwd), id_object(user->pw_uid),
               id_object(user->pw_gid), text_or_none(t, user->pw_gecos), text_or_none(t, user->pw_dir),
               text_or_none(t, user->pw_shell)));
}

static Value group_new(Thread *t, const struct group *group) {
    OWNED Value members = list_new(t);
    for (char **name = group->gr_mem; members && *name; name++) {
        if (!list_append_steal(t, members, str_from_os(t, *name))) return VALUE_ERROR;
    }
    return record_new_steal(t, *record_class(t, true),
                            VALUES(text_or_none(t, group->gr_name), text_or_none(t, group->gr_passwd),
                                   id_object(group->gr_gid), take(&members)));
}

// By `name`, or if that is NULL by `id`. VALUE_EMPTY, with no exception, if there is none.
static Value look_up(Thread *t, bool is_group, const char *name, id_t id) {
    if (!gate_allows(t, OURO_GRANT_ENVIRONMENT)) return VALUE_EMPTY;
    for (size_t size = 1024;; size *= 2) {
        SCOPED_MEMORY char *room = memory_allocate(t, size);
        if (!room) return VALUE_ERROR;
        struct passwd user, *found_user = NULL;
        struct group group, *found_group = NULL;
        thread_leave_vm(t);
        int error = is_group ? (name ? getgrnam_r(name, &group, room, size, &found_group)
                                     : getgrgid_r(id, &group, room, size, &found_group))
                             : (name ? getpwnam_r(name, &user, room, size, &found_user)
                                     : getpwuid_r(id, &user, room, size, &found_user));
        thread_enter_vm(t);
        if (error != ERANGE)
            return found_user ? user_new(t, &user) : found_group ? group_new(t, &group) : VALUE_EMPTY;
    }
}

static Value by_name(Thread *t, bool is_group, Value name) {
    OWNED Value bytes = os_path_bytes(t, name);
    Value found = bytes ? look_up(t, is_group, as_bytes(bytes)->data, 0) : VALUE_ERROR;
    if (found || error_pending(t)) return found;
    return raise_error(t, &key_error_type, "%s(): name not found: %R", is_group ? "getgrnam" : "getpwnam",
                       name);
}

static Value all_accounts(Thread *t, bool is_group) {
    OWNED Value list = gate_require(t, OURO_GRANT_ENVIRONMENT) ? list_new(t) : VALUE_ERROR;
    if (!list) return VALUE_ERROR;
    (is_group ? setgrent : setpwent)();
    for (const void *entry; (entry = is_group ? (void *)getgrent() : (void *)getpwent());) {
        if (!list_append_steal(t, list, is_group ? group_new(t, entry) : user_new(t, entry))) break;
    }
    (is_group ? endgrent : endpwent)();
    return error_pending(t) ? VALUE_ERROR : take(&list);
}

FUNCTION(pwd_getpwuid, "getpwuid", "Return the user with this id.", POS(Value, uidobj)) {
    id_t id;
    if (!id_from_object(t, uidobj, "uid", &id))
        return error_catch(t, &overflow_error_type)
                   ? raise_error(t, &key_error_type, "getpwuid(): uid not found")
                   : VALUE_ERROR;
    Value found = look_up(t, false, NULL, id);
    return found || error_pending(t)
               ? found
               : raise_error(t, &key_error_type, "getpwuid(): uid not found: %S", id_object(id));
}

FUNCTION(grp_getgrgid, "getgrgid", "Return the group with this id.", ARG(Value, id)) {
    id_t number;
    Value found = id_from_object(t, id, "gid", &number) ? look_up(t, true, NULL, number) : VALUE_ERROR;
    return found || error_pending(t) ? found
                                     : raise_error(t, &key_error_type, "getgrgid(): gid not found: %S", id);
}

FUNCTION(pwd_getpwnam, "getpwnam", "Return the user with this name.", POS(Str, name)) {
    return by_name(t, false, name);
}
FUNCTION(grp_getgrnam, "getgrnam", "Return the group with this name.", ARG(Str, name)) {
    return by_name(t, true, name);
}
FUNCTION(pwd_getpwall, "getpwall", "Return all users.") { return all_accounts(t, false); }
FUNCTION(grp_getgrall, "getgrall", "Return all groups.") { return all_accounts(t, true); }

static bool add_record(Thread *t, Value module, bool is_group, const RecordSpec *spec) {
    Value *record = record_class(t, is_group);
    if (!*record) *record = record_class_new(t, spec);
    return module_add_steal(t, module, strchr(spec->name, '.') + 1, retain(*record));
}

static bool fill_pwd(Thread *t, Value module) {
    static const char *const fields[] = {"pw_name",  "pw_passwd", "pw_uid",   "pw_gid",
                                         "pw_gecos", "pw_dir",    "pw_shell", NULL};
    static const RecordSpec spec = {"pwd.struct_passwd", "A user.", fields, COUNT_OF(fields) - 1, false};
    return add_record(t, module, false, &spec);
}

static bool fill_grp(Thread *t, Value module) {
    static const char *const fields[] = {"gr_name", "gr_passwd", "gr_gid", "gr_mem", NULL};
    static const RecordSpec spec = {"grp.struct_group", "A group.", fields, COUNT_OF(fields) - 1, false};
    return add_record(t, module, true, &spec);
}

MODULE(pwd, .doc = "The system's users.",
       .functions = METHODS(&pwd_getpwuid_method, &pwd_getpwnam_method, &pwd_getpwall_method),
       .fill = fill_pwd, .state_size = sizeof(Value), .state_fields = {0, 1});
MODULE(grp, .doc = "The system's groups.",
       .functions = METHODS(&grp_getgrgid_method, &grp_getgrnam_method, &grp_getgrall_method),
       .fill = fill_grp, .state_size = sizeof(Value), .state_fields = {0, 1});
