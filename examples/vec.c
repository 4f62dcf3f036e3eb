// A host with one function, one class that Python can subclass, and error reporting.
#include <math.h>
#include <ouro.h>

typedef struct Vec {
    double x, y;
} Vec;
static const OuroClass vec_class;

static OuroValue init(Ouro *o, const OuroCall *call) {
    *(Vec *)call->self = (Vec){ouro_to_float(o, call->args[0]), ouro_to_float(o, call->args[1])};
    return OURO_NONE;
}
static OuroValue add(Ouro *o, const OuroCall *call) {
    const Vec *a = call->self, *b = ouro_to_struct(o, call->args[0], &vec_class);
    return b ? ouro_instance(o, &vec_class, &(Vec){a->x + b->x, a->y + b->y}) : 0;
}
static OuroValue length(Ouro *o, const OuroCall *call) {
    const Vec *v = ouro_to_struct(o, call->args[0], &vec_class);
    return v ? ouro_float(o, hypot(v->x, v->y)) : 0;
}
static const OuroFunction methods[] = {
    {"__init__(x, y=0)", .callback = init}, {"__add__(other)", .callback = add}, {0}};
static const OuroProperty fields[] = {{"x", OURO_FIELD_DOUBLE, .offset = offsetof(Vec, x)}, {0}};
static const OuroClass vec_class = {"Vec", sizeof(Vec), methods, .properties = fields};

int main(void) {
    Ouro *o = ouro_new(&(OuroConfig){.grants = OURO_GRANT_STREAMS});
    if (!o) return 1;
    ouro_class(o, OURO_MAIN, &vec_class);
    ouro_function(o, OURO_MAIN, &(OuroFunction){"length(vector)", .callback = length});
    ouro_run(o, "class Up(Vec): pass\nv = Vec(3) + Up(0, y=4)\nassert (v.x, length(v)) == (3, 5)");
    int status = ouro_report(o);
    ouro_free(o);
    return status;
}
