# The libraries, as the target `libraries`, and all that `cmake --install` and CPack deliver.
include(CMakePackageConfigHelpers)

# Both libraries are made from one object file, in which only the public API's symbols stay visible.
add_executable(ouro_joined EXCLUDE_FROM_ALL $<TARGET_OBJECTS:ouro_objects>)
set_target_properties(ouro_joined PROPERTIES LINKER_LANGUAGE C SUFFIX .o)
target_link_libraries(ouro_joined PRIVATE ouro_library)
target_link_options(ouro_joined PRIVATE -r -nostdlib -fPIC $<$<C_COMPILER_ID:GNU>:-flinker-output=nolto-rel>)
set(object ${PROJECT_BINARY_DIR}/generated/ouro.o)
add_custom_command(
    OUTPUT ${object}
    COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=ouro_* $<TARGET_FILE:ouro_joined> ${object}
    DEPENDS ouro_joined
    COMMENT "Hiding the runtime's own symbols"
    VERBATIM)
add_custom_target(ouro_object DEPENDS ${object})

add_library(ouro_shared SHARED EXCLUDE_FROM_ALL ${object})
add_library(ouro_static STATIC EXCLUDE_FROM_ALL ${object})
foreach(kind shared static)
    add_library(ouro::${kind} ALIAS ouro_${kind})
    add_dependencies(ouro_${kind} ouro_object)
    set_target_properties(ouro_${kind} PROPERTIES OUTPUT_NAME ouro EXPORT_NAME ${kind} LINKER_LANGUAGE C)
    target_include_directories(ouro_${kind} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
    target_link_libraries(ouro_${kind} PRIVATE gmp m pthread)
    target_link_options(ouro_${kind} PUBLIC ${OURO_SANITIZERS})
endforeach()
set_target_properties(ouro_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
# SQLite and OpenSSL keep pointers to its allocator.
target_link_options(ouro_shared PRIVATE -Wl,-z,nodelete)
add_custom_target(libraries DEPENDS ouro_shared ouro_static)

execute_process(
    COMMAND ${OURO_PYTHON} -IS -c "import sysconfig; print(sysconfig.get_path('stdlib'), end='')"
    OUTPUT_VARIABLE python_library)
configure_file(cmake/ouro.pc.in ouro.pc @ONLY)
write_basic_package_version_file(ouro-config-version.cmake COMPATIBILITY SameMinorVersion)

install(TARGETS ouro_shared ouro_static EXPORT ouro DESTINATION lib)
install(EXPORT ouro NAMESPACE ouro:: FILE ouro-config.cmake DESTINATION lib/cmake/ouro)
install(FILES ${PROJECT_BINARY_DIR}/ouro-config-version.cmake DESTINATION lib/cmake/ouro)
install(FILES ${PROJECT_BINARY_DIR}/ouro.pc DESTINATION lib/pkgconfig)
install(FILES include/ouro.h DESTINATION include)
install(FILES docs/ouro.1 DESTINATION share/man/man1)
install(FILES LICENSE DESTINATION share/licenses/ouro)
install(FILES ${python_library}/LICENSE.txt RENAME LICENSE.python DESTINATION share/licenses/ouro)
install(DIRECTORY DESTINATION lib/ouro3.14/site-packages)

if(is_top_level)
    set(CPACK_GENERATOR TGZ)
    set(CPACK_STRIP_FILES ON)
    include(CPack)
endif()
