# The target `test_programs`. tests/run.py runs each program in the build's tests/ folder.
add_custom_target(test_programs)

function(ouro_add_test_program name)
    ouro_add_program(${name} EXCLUDE_FROM_ALL ${ARGN})
    target_link_libraries(${name} PRIVATE ouro_library)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    add_dependencies(test_programs ${name})
endfunction()

file(GLOB unit_tests CONFIGURE_DEPENDS tests/unit/*.c)
ouro_add_test_program(unit_tests ${unit_tests})
