# What tools/prepare_build.sh fetches where the system lacks it: zstd's headers, and libmpdec.
set(OURO_FETCHED ${PROJECT_SOURCE_DIR}/build/fetched CACHE PATH "A prefix that holds what the system lacks")
if(EXISTS ${OURO_FETCHED}/include)
    target_include_directories(ouro_objects SYSTEM PRIVATE ${OURO_FETCHED}/include)
endif()

# Nearly every system has zstd's library, but few have libmpdec, so that is installed with Ouro.
if(EXISTS ${OURO_FETCHED}/include/mpdecimal.h)
    file(GLOB mpdec_files ${OURO_FETCHED}/lib/libmpdec.so.*)
    file(COPY ${mpdec_files} DESTINATION ${PROJECT_BINARY_DIR}/lib/ouro3.14)
    install(FILES ${mpdec_files} DESTINATION lib/ouro3.14)

    # Its licence is the comment that opens its header.
    file(READ ${OURO_FETCHED}/include/mpdecimal.h header)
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
