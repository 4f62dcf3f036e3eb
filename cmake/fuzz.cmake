# The libFuzzer program. It needs clang, and OURO_SANITIZE makes it worth running.
option(OURO_FUZZ "Instrument the runtime and build ouro-fuzz" OFF)

if(OURO_FUZZ)
    target_compile_options(ouro_objects PUBLIC -fsanitize=fuzzer-no-link)
    target_link_options(ouro_objects PUBLIC -fsanitize=fuzzer-no-link)
    ouro_add_program(ouro-fuzz tests/fuzz/fuzz.c)
    target_compile_definitions(ouro-fuzz PRIVATE TARGETS_PATH="${CMAKE_SOURCE_DIR}/tests/fuzz/targets.py")
    target_link_options(ouro-fuzz PRIVATE -fsanitize=fuzzer)
    target_link_libraries(ouro-fuzz PRIVATE ouro_library)
endif()
