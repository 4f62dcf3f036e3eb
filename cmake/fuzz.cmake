# The libFuzzer program. It needs clang, and OURO_SANITIZE makes it worth running.
option(OURO_FUZZ "Instrument the runtime and build ouro-fuzz" OFF)

if(OURO_FUZZ)
    target_compile_options(ouro_objects PUBLIC -fsanitize=fuzzer-no-link)
    target_link_options(ouro_objects PUBLIC -fsanitize=fuzzer-no-link)
    # clang takes very long to instrument the interpreter's loop, which is not what the targets are about.
    set_source_files_properties(src/vm/interpreter.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
    ouro_add_program(ouro-fuzz tests/fuzz/fuzz.c)
    target_compile_definitions(ouro-fuzz PRIVATE TARGETS_PATH="${CMAKE_SOURCE_DIR}/tests/fuzz/targets.py")
    target_link_options(ouro-fuzz PRIVATE -fsanitize=fuzzer)
    target_link_libraries(ouro-fuzz PRIVATE ouro_library)
endif()
