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

# `make` puts libmpdec here where the system has none. It is then installed with Ouro.
set(OURO_MPDEC ${PROJECT_SOURCE_DIR}/build/libmpdec CACHE PATH "A prefix that holds libmpdec, if the system has none")
if(EXISTS ${OURO_MPDEC}/include/mpdecimal.h)
    target_include_directories(ouro_objects SYSTEM PRIVATE ${OURO_MPDEC}/include)
    file(GLOB mpdec_files ${OURO_MPDEC}/lib/libmpdec.so.*)
    file(COPY ${mpdec_files} DESTINATION ${PROJECT_BINARY_DIR}/lib/ouro3.14)
    install(FILES ${mpdec_files} DESTINATION lib/ouro3.14)

    # Its licence is the comment that opens its header.
    file(READ ${OURO_MPDEC}/include/mpdecimal.h header)
    string(FIND "${header}" "*/" licence_size)
    string(SUBSTRING "${header}" 0 ${licence_size} licence)
    string(REGEX REPLACE "(^/|\n )\\* ?" "\n" licence "${licence}")
    string(STRIP "${licence}" licence)
    file(WRITE ${PROJECT_BINARY_DIR}/LICENSE.libmpdec "${licence}\n")
    install(FILES ${PROJECT_BINARY_DIR}/LICENSE.libmpdec DESTINATION share/licenses/ouro)

    # AddressSanitizer calls dlopen itself, so $ORIGIN would be its own folder.
    if(OURO_SANITIZE)
        target_link_options(ouro_objects PUBLIC LINKER:--disable-new-dtags,-rpath,${PROJECT_BINARY_DIR}/lib/ouro3.14)
    endif()
endif()
