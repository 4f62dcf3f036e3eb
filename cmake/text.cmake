# The generated parts of text: the tables of Unicode and of codecs, and the storage of every NAME(...).
set(unicode_tables ${PROJECT_BINARY_DIR}/generated/unicode_tables.c)
set(static_names ${PROJECT_BINARY_DIR}/generated/static_names.c)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated)
file(GLOB_RECURSE sources_with_names CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/*.c ${PROJECT_SOURCE_DIR}/src/*.h)

add_custom_command(
  OUTPUT ${unicode_tables}
  COMMAND ${OURO_PYTHON} ${PROJECT_SOURCE_DIR}/tools/generate/unicode_tables.py ${unicode_tables}
  DEPENDS ${PROJECT_SOURCE_DIR}/tools/generate/unicode_tables.py
  COMMENT "Generating the Unicode tables"
  VERBATIM)

add_custom_command(
  OUTPUT ${static_names}
  COMMAND ${OURO_PYTHON} ${PROJECT_SOURCE_DIR}/tools/generate/names.py ${static_names} ${PROJECT_SOURCE_DIR}/src
  DEPENDS ${PROJECT_SOURCE_DIR}/tools/generate/names.py ${sources_with_names}
  COMMENT "Collecting the static names"
  VERBATIM)

target_sources(ouro_objects PRIVATE ${unicode_tables} ${static_names})

set(cjk_tables ${PROJECT_BINARY_DIR}/generated/cjk_tables.c)
add_custom_command(
  OUTPUT ${cjk_tables}
  COMMAND ${OURO_PYTHON} ${PROJECT_SOURCE_DIR}/tools/generate/cjk_tables.py ${cjk_tables}
  DEPENDS ${PROJECT_SOURCE_DIR}/tools/generate/cjk_tables.py
  COMMENT "Generating the tables of the Chinese, Japanese and Korean codecs"
  VERBATIM)
target_sources(ouro_objects PRIVATE ${cjk_tables})
