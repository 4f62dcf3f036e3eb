// Who a process is: its ids, users, groups and session.
#include <grp.h>
#include <limits.h>

#include "modules/posix/posix.h"

// Any VM may know this one, since `tempfile`, `logging` and `asyncio` watch it to notice a fork.
FUNCTION(posix_getpid, "getpid", "Return the id of this process.") { return small_int(getpid()); }

FUNCTION(posix_getppid, "getppid", "Return the id of the parent process.") { return FACT(getppid()); }
FUNCTION(posix_getpgrp, "getpgrp", "Return the id of this process group.") { return FACT(getpgrp()); }
FUNCTION(posix_getpgid, "getpgid", "Return the group of a process.", ARG(Int, pid)) {
    return FACT(getpgid(pid));
}
FUNCTION(posix_getsid, "getsid", "Return the session of a process.", POS(Int, pid)) {
    return FACT(getsid(pid));
}
FUNCTION(posix_getuid, "getuid", "Return the real user id.") { return FACT(getuid()); }
FUNCTION(posix_geteuid, "geteuid", "Return the effective user id.") { return FACT(geteuid()); }
FUNCTION(posix_getgid, "getgid", "Return the real group id.") { return FACT(getgid()); }
FUNCTION(posix_getegid, "getegid", "Return the effective group id.") { return FACT(getegid()); }
FUNCTION(posix_setsid, "setsid", "Start a new session.") { return CHANGE(setsid()); }
FUNCTION(posix_setpgrp, "setpgrp", "Start a new process group.") { return CHANGE(setpgrp()); }
FUNCTION(posix_setpgid, "setpgid", "Move a process to a group.", POS(Int, pid), POS(Int, pgrp)) {
    return CHANGE(setpgid(pid, pgrp));
}
FUNCTION(posix_umask, "umask", "Set the permissions that new files lack, and return the old ones.",
         POS(Int, mask)) {
    return require_process(t) ? small_int(umask((mode_t)mask)) : VALUE_ERROR;
}

static Value get_three(Thread *t, int (*function)(id_t *, id_t *, id_t *)) {
    id_t real, effective, saved;
    if (!require_facts(t) || function(&real, &effective, &saved) < 0) return raise_os_error(t, VALUE_EMPTY);
    return TUPLE(t, id_object(real), id_object(effective), id_object(saved));
}

FUNCTION(posix_getresuid, "getresuid", "Return the real, effective and saved user ids.") {
    return get_three(t, getresuid);
}
FUNCTION(posix_getresgid, "getresgid", "Return the real, effective and saved group ids.") {
    return get_three(t, getresgid);
}

static bool read_ids(Thread *t, const char *kind, id_t *ids, const Value *given, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!id_from_object(t, given[i], kind, &ids[i])) return false;
    }
    return true;
}

#define SET_IDS(kind, call, ...) \
    id_t ids[3];                 \
    return read_ids(t, kind, ids, VALUES(__VA_ARGS__)) ? CHANGE(call) : VALUE_ERROR

FUNCTION(posix_setuid, "setuid", "Set the user id.", POS(Value, uid)) { SET_IDS("uid", setuid(ids[0]), uid); }
FUNCTION(posix_setgid, "setgid", "Set the group id.", POS(Value, gid)) {
    SET_IDS("gid", setgid(ids[0]), gid);
}
FUNCTION(posix_seteuid, "seteuid", "Set the effective user id.", POS(Value, euid)) {
    SET_IDS("uid", seteuid(ids[0]), euid);
}
FUNCTION(posix_setegid, "setegid", "Set the effective group id.", POS(Value, egid)) {
    SET_IDS("gid", setegid(ids[0]), egid);
}
FUNCTION(posix_setreuid, "setreuid", "Set the real and effective user ids.", POS(Value, ruid),
         POS(Value, euid)) {
    SET_IDS("uid", setreuid(ids[0], ids[1]), ruid, euid);
}
FUNCTION(posix_setregid, "setregid", "Set the real and effective group ids.", POS(Value, rgid),
         POS(Value, egid)) {
    SET_IDS("gid", setregid(ids[0], ids[1]), rgid, egid);
}
FUNCTION(posix_setresuid, "setresuid", "Set the real, effective and saved user ids.", POS(Value, ruid),
         POS(Value, euid), POS(Value, suid)) {
    SET_IDS("uid", setresuid(ids[0], ids[1], ids[2]), ruid, euid, suid);
}
FUNCTION(posix_setresgid, "setresgid", "Set the real, effective and saved group ids.", POS(Value, rgid),
         POS(Value, egid), POS(Value, sgid)) {
    SET_IDS("gid", setresgid(ids[0], ids[1], ids[2]), rgid, egid, sgid);
}

FUNCTION(posix_initgroups, "initgroups", "Join the groups of a user, and gid.", POS(Value, username),
         POS(Value, gid)) {
    OWNED Value name = os_path_bytes(t, username);
    if (!name) return VALUE_ERROR;
    SET_IDS("gid", initgroups(as_bytes(name)->data, ids[0]), gid);
}

// With no `user`, those of this process.
static Value list_groups(Thread *t, const char *user, gid_t extra) {
    int count = NGROUPS_MAX + 1;
    SCOPED_MEMORY gid_t *groups = require_facts(t) ? memory_allocate(t, (size_t)count * sizeof(gid_t)) : NULL;
    OWNED Value list = groups ? list_new(t) : VALUE_ERROR;
    if (!list || (count = user ? getgrouplist(user, extra, groups, &count) : getgroups(count, groups)) < 0)
        return raise_os_error(t, VALUE_EMPTY);
    for (int i = 0; i < count; i++) {
        if (!list_append(t, list, id_object(groups[i]))) return VALUE_ERROR;
    }
    return take(&list);
}

FUNCTION(posix_getgroups, "getgroups", "Return the supplementary groups of this process.") {
    return list_groups(t, NULL, 0);
}

FUNCTION(posix_getgrouplist, "getgrouplist", "Return the groups of a user, and group.", POS(Text, user),
         POS(Value, group)) {
    gid_t extra;
    return id_from_object(t, group, "gid", &extra) ? list_groups(t, user, extra) : VALUE_ERROR;
}

gid_t *groups_read(Thread *t, Value sequence, size_t *count) {
    OWNED Value given = tuple_from_iterable(t, sequence);
    if (!given) return NULL;
    *count = tuple_length(given);
    if (*count > NGROUPS_MAX) return (gid_t *)raise_value_error(t, "too many groups");
    for (size_t i = 0; i < *count; i++) {
        if (!is_int(tuple_peek(given, i))) return (gid_t *)raise_type_error(t, "groups must be integers");
    }
    gid_t *groups = memory_allocate(t, (*count + 1) * sizeof(gid_t));
    if (groups && read_ids(t, "gid", groups, tuple_items(given), *count)) return groups;
    memory_free(groups);
    return NULL;
}

FUNCTION(posix_setgroups, "setgroups", "Set the supplementary groups of this process.", POS(Value, groups)) {
    if (!is_sequence(groups)) return raise_type_error(t, "setgroups argument must be a sequence");
    size_t count;
    SCOPED_MEMORY gid_t *ids = groups_read(t, groups, &count);
    return ids ? CHANGE(setgroups(count, ids)) : VALUE_ERROR;
}

FUNCTION(posix_getlogin, "getlogin", "Return the name of the user who is logged in on the terminal.") {
    char name[LOGIN_NAME_MAX + 1];
    return !require_facts(t) || as_errno(getlogin_r(name, sizeof name)) < 0 ? raise_os_error(t, VALUE_EMPTY)
                                                                            : str_from_os(t, name);
}

const Method *const posix_identity_functions[] = {&posix_getpid_method,
                                                  &posix_getppid_method,
                                                  &posix_getpgrp_method,
                                                  &posix_getpgid_method,
                                                  &posix_getsid_method,
                                                  &posix_getuid_method,
                                                  &posix_geteuid_method,
                                                  &posix_getgid_method,
                                                  &posix_getegid_method,
                                                  &posix_setsid_method,
                                                  &posix_setpgrp_method,
                                                  &posix_setpgid_method,
                                                  &posix_umask_method,
                                                  &posix_getresuid_method,
                                                  &posix_getresgid_method,
                                                  &posix_setuid_method,
                                                  &posix_setgid_method,
                                                  &posix_seteuid_method,
                                                  &posix_setegid_method,
                                                  &posix_setreuid_method,
                                                  &posix_setregid_method,
                                                  &posix_setresuid_method,
                                                  &posix_setresgid_method,
                                                  &posix_initgroups_method,
                                                  &posix_getgroups_method,
                                                  &posix_getgrouplist_method,
                                                  &posix_setgroups_method,
                                                  &posix_getlogin_method,
                                                  NULL};
