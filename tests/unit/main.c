// Runs the unit tests: all of them, or those with the given word in their name.
#include <stdio.h>
#include <string.h>

#include "unit.h"

static Test *first_test, **last_link = &first_test;
static int failed_checks;

void test_register(Test *test) {
    *last_link = test;
    last_link = &test->next;
}

bool test_check(bool holds, const char *condition, const char *file, int line) {
    if (!holds) fprintf(stderr, "%s:%d: %s\n", file, line, condition);
    failed_checks += !holds;
    return holds;
}

int main(int count, char **words) {
    int passed = 0;
    int failed = 0;
    for (const Test *test = first_test; test; test = test->next) {
        if (count > 1 && !strstr(test->name, words[1])) continue;
        failed_checks = 0;
        test->body();
        if (failed_checks) printf("FAILED %s\n", test->name);
        ++*(failed_checks ? &failed : &passed);
    }
    printf("%d passed, %d failed\n", passed, failed);
    return failed || !passed;
}
