// `help`, `exit` and the other names that `site` adds. Start-up runs no Python code, so each begins as a
// stand-in that has `site` make the real object when it is first used.
#include "modules/builtins/builtins.h"

typedef struct SiteName {
    Object header;
    const char *name, *installer;
} SiteName;

static Value real_object(Thread *t, Value self) {
    const SiteName *stand_in = (const SiteName *)self;
    OWNED Value name = str_intern_c(t, stand_in->name);
    OWNED Value installer_name = name ? str_intern_c(t, stand_in->installer) : VALUE_ERROR;
    OWNED Value installer = installer_name ? import_attribute(t, "site", installer_name) : VALUE_ERROR;
    if (!installer || !succeeded(call0(t, installer))) return VALUE_ERROR;
    Value real = dict_peek_name(t->vm->builtins, name);
    return real && real != self ? retain(real) : raise_runtime_error(t, "site did not define %S", name);
}

static Value site_name_call(Thread *t, Value self, const Value *args, size_t count, Value names) {
    OWNED Value real = real_object(t, self);
    return real ? call(t, real, args, count, names) : VALUE_ERROR;
}

static Value site_name_repr(Thread *t, Value self) {
    OWNED Value real = real_object(t, self);
    return real ? object_repr(t, real) : VALUE_ERROR;
}

static const Type site_name_type = {STATIC_TYPE(site_name_type, "site.stand_in"), .size = sizeof(SiteName),
                                    .call = site_name_call, .repr = site_name_repr};

static const SiteName site_names[] = {
    {STATIC_OBJECT(&site_name_type), "quit", "setquit"},
    {STATIC_OBJECT(&site_name_type), "exit", "setquit"},
    {STATIC_OBJECT(&site_name_type), "copyright", "setcopyright"},
    {STATIC_OBJECT(&site_name_type), "credits", "setcopyright"},
    {STATIC_OBJECT(&site_name_type), "license", "setcopyright"},
    {STATIC_OBJECT(&site_name_type), "help", "sethelper"},
};

bool add_site_names(Thread *t, Value module) {
    for (size_t i = 0; i < COUNT_OF(site_names); i++) {
        if (!module_add_steal(t, module, site_names[i].name, as_value(&site_names[i]))) return false;
    }
    return true;
}
