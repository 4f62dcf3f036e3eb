#include "host.h"

#include <stdio.h>

static bool no_error(Ouro *ouro) {
    const OuroError *error = ouro_catch(ouro);
    if (error) fputs(error->traceback, stderr);
    return !error;
}

void host_end(Ouro **ouro) {
    CHECK(no_error(*ouro));
    ouro_set_limits(*ouro, NULL);
    CHECK(ouro_finish(*ouro));
    CHECK(ouro_free(*ouro) == 0);
}

bool runs(Ouro *ouro, const char *source) {
    bool has_run = ouro_run(ouro, source);
    return no_error(ouro) && has_run;
}

bool shows(Ouro *ouro, OuroValue value, const char *repr) {
    const char *text = ouro_to_text(ouro, ouro_repr(ouro, value), NULL);
    if (strcmp(text, repr) != 0) fprintf(stderr, "got %s\n", text);
    return no_error(ouro) && strcmp(text, repr) == 0;
}

bool gives(Ouro *ouro, const char *expression, const char *repr) {
    return shows(ouro, ouro_eval(ouro, expression), repr);
}

bool caught(Ouro *ouro, const char *type, const char *part_of_message) {
    const OuroError *error = ouro_catch(ouro);
    bool matches = error && strcmp(error->type, type) == 0 && strstr(error->message, part_of_message);
    if (!matches) fputs(error ? error->traceback : "there is no error\n", stderr);
    return matches;
}

bool raises(Ouro *ouro, const char *source, const char *type, const char *part_of_message) {
    return !ouro_run(ouro, source) && caught(ouro, type, part_of_message);
}

bool is_stopped(Ouro *ouro, const char *source, OuroErrorKind kind) {
    const OuroError *error = ouro_run(ouro, source) ? NULL : ouro_catch(ouro);
    if (!error || error->kind != kind)
        fprintf(stderr, "%s\n%s", source, error ? error->traceback : "was not stopped\n");
    return error && error->kind == kind;
}
