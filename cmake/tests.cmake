# The target `test_programs`. tests/run.py runs each program in the build's tests/ folder.
add_custom_target(test_programs)

function(ouro_add_test_program name)
    ouro_add_program(${name} EXCLUDE_FROM_ALL ${ARGN})
    target_link_libraries(${name} PRIVATE ouro_library)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    add_dependencies(test_programs ${name})
endfunction()

file(GLOB unit_tests CONFIGURE_DEPENDS tests/unit/*.c)
ouro_add_test_program(unit_tests ${unit_tests} src/cli/sandbox.c)

# The tests and the examples of the embedding API. Each example checks its own results, so it is a test too.
file(GLOB embedding_tests CONFIGURE_DEPENDS tests/embedding/*.c)
ouro_add_test_program(embedding_tests ${embedding_tests} tests/unit/main.c)
target_include_directories(embedding_tests PRIVATE tests/unit)

file(GLOB examples CONFIGURE_DEPENDS examples/*.c)
foreach(example ${examples})
    get_filename_component(name ${example} NAME_WE)
    ouro_add_test_program(example_${name} ${example})
endforeach()

ouro_add_program(bench_embedding EXCLUDE_FROM_ALL bench/embedding/measure.c bench/embedding/with_ouro.c)
target_include_directories(bench_embedding PRIVATE tests/embedding)
target_link_libraries(bench_embedding PRIVATE ouro_library)

ouro_add_test_program(faults tests/faults/faults.c)
target_compile_definitions(faults PRIVATE TESTS_FOLDER="${PROJECT_SOURCE_DIR}/tests")
