# The table of native modules, collected from the sources.
set(table ${PROJECT_BINARY_DIR}/generated/native_modules.c)
set(module_sources ${OURO_SOURCES})
ouro_add_listing(module_sources)
add_custom_command(
    OUTPUT ${table}
    COMMAND ${OURO_PYTHON} -IS ${PROJECT_SOURCE_DIR}/tools/generate/native_modules.py ${table} ${PROJECT_SOURCE_DIR}/src
    DEPENDS tools/generate/native_modules.py ${module_sources}
    COMMENT "Listing the native modules")
target_sources(ouro_objects PRIVATE ${table})
