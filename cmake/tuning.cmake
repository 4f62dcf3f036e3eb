# The tuned build takes two folders. One, with OURO_PROFILE_TO, counts what the runtime does as it works. The other,
# with OURO_PROFILE_FROM, is optimised as a whole by those counts. Only GCC 11 and later is guided in this way.
set(OURO_PROFILE_TO "" CACHE PATH "Count what the runtime does, for the target `profile`, and keep that here")
set(OURO_PROFILE_FROM "" CACHE PATH "Optimise by the profile in this folder")

if(NOT CMAKE_C_COMPILER_ID STREQUAL GNU OR CMAKE_C_COMPILER_VERSION VERSION_LESS 11)
    add_custom_target(profile)
    return()
endif()

# These spend their time in a library or in the kernel, or are seldom used.
file(GLOB guided CONFIGURE_DEPENDS src/cli/*.c)
list(APPEND guided ${OURO_SOURCES})
list(FILTER guided EXCLUDE REGEX
     "/src/modules/(cjk|compression|ctypes|curses|expat|faulthandler|hashes|socket|sqlite|ssl|termios)")

if(OURO_PROFILE_TO)
    set_source_files_properties(${OURO_SOURCES} PROPERTIES COMPILE_OPTIONS -O0)
    set_source_files_properties(${guided} PROPERTIES
        COMPILE_OPTIONS "-fprofile-generate=${OURO_PROFILE_TO};-fprofile-prefix-path=${PROJECT_BINARY_DIR}")
    target_link_libraries(ouro_objects PUBLIC gcov)
    set(training ${PROJECT_SOURCE_DIR}/tools/training.py)
    add_custom_command(
        OUTPUT ${OURO_PROFILE_TO}/complete
        COMMAND ${CMAKE_COMMAND} -E rm -rf ${OURO_PROFILE_TO}
        COMMAND ouro_stage_one ${PROJECT_BINARY_DIR}/generated/library_again.bin
        # Functions are laid out in the order of their first use, so this keeps together what every program needs.
        COMMAND ouro ${PROJECT_SOURCE_DIR}/tools/training_start.py
        COMMAND ouro -I ${training}
        COMMAND ouro -I -X jit=off ${training}
        COMMAND ${CMAKE_COMMAND} -E touch ${OURO_PROFILE_TO}/complete
        DEPENDS ouro ${training} tools/training_start.py
        COMMENT "Watching the runtime at work")
    add_custom_target(profile DEPENDS ${OURO_PROFILE_TO}/complete)
elseif(OURO_PROFILE_FROM)
    # Nothing is optimised for size just because the training ran it seldom, or never.
    set(all_is_hot --param=hot-bb-count-ws-permille=1000 --param=hot-bb-count-fraction=2000000000)
    set(options ${all_is_hot} -flto -fprofile-use=${OURO_PROFILE_FROM} -fprofile-prefix-path=${PROJECT_BINARY_DIR}
                -fprofile-partial-training -fprofile-correction -Wno-missing-profile)
    if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
        # Or a copy that was short in training becomes `rep movs`, which is slow to start.
        list(APPEND options -mstringop-strategy=libcall)
    endif()
    set_source_files_properties(${guided} PROPERTIES COMPILE_OPTIONS "${options}" OBJECT_DEPENDS ${OURO_PROFILE_FROM}/complete)
    target_link_options(ouro_objects PUBLIC -flto=auto ${all_is_hot})
endif()
