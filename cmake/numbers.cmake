# The table behind the text of floats, and strict floating-point arithmetic.
set(powers_of_ten ${PROJECT_BINARY_DIR}/generated/powers_of_ten.c)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated)

add_custom_command(
  OUTPUT ${powers_of_ten}
  COMMAND ${OURO_PYTHON} ${PROJECT_SOURCE_DIR}/tools/generate/powers_of_ten.py ${powers_of_ten}
  DEPENDS ${PROJECT_SOURCE_DIR}/tools/generate/powers_of_ten.py
  COMMENT "Generating the powers of ten"
  VERBATIM)

target_sources(ouro_objects PRIVATE ${powers_of_ten})
# Python rounds after every operation, so a product and a sum must never be fused.
target_compile_options(ouro_objects PRIVATE -ffp-contract=off)
# Nothing reads errno after a function of libm, so a square root can be one instruction.
file(GLOB math_sources src/modules/math/*.c)
set_source_files_properties(${math_sources} PROPERTIES COMPILE_OPTIONS -fno-math-errno)
