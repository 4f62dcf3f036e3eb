// Tests in C. Every file in this folder is part of one program:
//
//     TEST(an_empty_buffer_has_no_bytes) { CHECK(size == 0); }
#pragma once

#include <stdbool.h>

typedef struct Test {
    const char *name;
    void (*body)(void);
    struct Test *next;
} Test;

void test_register(Test *test);
bool test_check(bool holds, const char *condition, const char *file, int line);

#define TEST(name)                                                   \
    static void name(void);                                          \
    __attribute__((constructor)) static void register_##name(void) { \
        static Test test = {#name, name, 0};                         \
        test_register(&test);                                        \
    }                                                                \
    static void name(void)

// The test goes on after a failure. The result is the condition's truth.
#define CHECK(condition) test_check(condition, #condition, __FILE__, __LINE__)
