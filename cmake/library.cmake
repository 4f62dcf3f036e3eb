# The embedded standard library, as the target `ouro_library`.
#
# CPython's sources and those in lib/ are packed into an archive. Stage one, which is the runtime linked with
# that archive, writes it out again with each module compiled. A debug build skips that and compiles on import.
set(OURO_LIBRARY_MODULES all CACHE STRING "The top-level modules to embed: all, none, or a list such as os;json")
string(COMPARE NOTEQUAL ${CMAKE_BUILD_TYPE} Debug is_tuned)
option(OURO_PRECOMPILE "Compile the embedded library while building" ${is_tuned})

# Packages tell the library's patch releases apart by `sys.version_info`, so Ouro reports the one that it embeds.
execute_process(COMMAND ${OURO_PYTHON} -IS -c "import sys; print(sys.version_info.micro, end='')"
    OUTPUT_VARIABLE micro_version COMMAND_ERROR_IS_FATAL ANY)
set_property(SOURCE src/modules/sys/facts.c src/cli/options.c APPEND PROPERTY COMPILE_DEFINITIONS
    LIBRARY_MICRO_VERSION=${micro_version} LIBRARY_VERSION="3.14.${micro_version}")

function(ouro_embed_archive name archive)
    set(source ${PROJECT_BINARY_DIR}/generated/${name}.S)
    configure_file(cmake/archive.S.in ${source} @ONLY)
    set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS ${archive})
    add_library(${name} STATIC ${source})
endfunction()

file(GLOB_RECURSE compiler CONFIGURE_DEPENDS src/compiler/* src/types/code/* src/types/opcodes.h)
set(fingerprint ${PROJECT_BINARY_DIR}/generated/compiler_fingerprint.c)
add_custom_command(
    OUTPUT ${fingerprint}
    COMMAND ${OURO_PYTHON} -IS ${PROJECT_SOURCE_DIR}/tools/generate/fingerprint.py ${fingerprint} ${compiler}
    DEPENDS tools/generate/fingerprint.py ${compiler}
    COMMENT "Fingerprinting the compiler")
target_sources(ouro_objects PRIVATE ${fingerprint})

file(GLOB_RECURSE own_modules CONFIGURE_DEPENDS lib/*.py)
ouro_add_listing(own_modules)
set(sources ${PROJECT_BINARY_DIR}/generated/library_sources.bin)
add_custom_command(
    OUTPUT ${sources}
    COMMAND ${OURO_PYTHON} -IS ${PROJECT_SOURCE_DIR}/tools/generate/library.py ${sources} ${PROJECT_SOURCE_DIR}/lib
            ${OURO_LIBRARY_MODULES}
    DEPENDS tools/generate/library.py ${own_modules}
    COMMENT "Packing the standard library")

if(NOT OURO_PRECOMPILE)
    ouro_embed_archive(ouro_library ${sources})
    return()
endif()

set(OURO_COMPILED_LIBRARY "" CACHE FILEPATH "The compiled archive of another build of the same sources, to save time")
if(OURO_COMPILED_LIBRARY)
    ouro_embed_archive(ouro_library ${OURO_COMPILED_LIBRARY})
    return()
endif()

ouro_embed_archive(ouro_library_sources ${sources})
ouro_add_program(ouro_stage_one tools/stage_one.c)
target_link_libraries(ouro_stage_one PRIVATE ouro_library_sources)

set(compiled ${PROJECT_BINARY_DIR}/generated/library_compiled.bin)
add_custom_command(
    OUTPUT ${compiled}
    COMMAND ouro_stage_one ${compiled}
    DEPENDS ${sources} ${compiler} tools/stage_one.c
    COMMENT "Compiling the standard library")
ouro_embed_archive(ouro_library ${compiled})
