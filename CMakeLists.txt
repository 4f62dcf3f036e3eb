cmake_minimum_required(VERSION 3.20)
project(ouro VERSION 0.1.0 LANGUAGES C ASM)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_C_FLAGS_DEBUG "-Og -g")
set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG")

file(GLOB_RECURSE OURO_SOURCES CONFIGURE_DEPENDS src/*.c)
list(FILTER OURO_SOURCES EXCLUDE REGEX "/src/cli/")

add_library(ouro_objects OBJECT ${OURO_SOURCES})
target_include_directories(ouro_objects PUBLIC include src ${CMAKE_BINARY_DIR}/generated)
target_compile_definitions(ouro_objects PUBLIC _GNU_SOURCE)
# Slots and methods share signatures, so many have no use for one of their parameters.
target_compile_options(ouro_objects PUBLIC -Wall -Wextra -Werror -Wno-unused-parameter -fno-strict-aliasing)
