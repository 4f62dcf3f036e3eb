# The table of native modules, collected from the sources.
set(table ${PROJECT_BINARY_DIR}/generated/native_modules.c)
add_custom_command(
    OUTPUT ${table}
    COMMAND ${OURO_PYTHON} -IS ${PROJECT_SOURCE_DIR}/tools/generate/native_modules.py ${table} ${PROJECT_SOURCE_DIR}/src
    DEPENDS tools/generate/native_modules.py ${OURO_SOURCES}
    COMMENT "Listing the native modules")
target_sources(ouro_objects PRIVATE ${table})
