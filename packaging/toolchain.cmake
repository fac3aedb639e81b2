# Builds for Hexagon with hexsim-cc, and lets ctest and try_run run the results on hexsim. docs/ci.md has an example.
#   HEXSIM_OS          linux (the default) or standalone
#   HEXSIM_ARCH        the core: v60 (the default) to v81
#   HEXSIM_HVX_LENGTH  64, 128 (the default) or OFF
#   HEXSIM_OPTIONS     a list of further options for hexsim
#   CMAKE_SYSROOT      a C library for Linux, in place of hexsim-cc's

set(HEXSIM_OS linux CACHE STRING "linux or standalone")
set(HEXSIM_ARCH v60 CACHE STRING "The Hexagon core")
set(HEXSIM_HVX_LENGTH 128 CACHE STRING "Bytes in an HVX vector, or OFF")
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES HEXSIM_OS HEXSIM_ARCH HEXSIM_HVX_LENGTH)

if(NOT HEXSIM_OS MATCHES "^(linux|standalone)$")
    message(FATAL_ERROR "HEXSIM_OS must be linux or standalone, not '${HEXSIM_OS}'")
elseif(_HEXSIM_FIRST_OS AND NOT _HEXSIM_FIRST_OS STREQUAL HEXSIM_OS)
    message(FATAL_ERROR "This build folder is for HEXSIM_OS=${_HEXSIM_FIRST_OS}; use a new one for ${HEXSIM_OS}")
elseif(HEXSIM_HVX_LENGTH AND NOT HEXSIM_HVX_LENGTH MATCHES "^(64|128)$")
    message(FATAL_ERROR "HEXSIM_HVX_LENGTH must be 64, 128 or OFF, not '${HEXSIM_HVX_LENGTH}'")
endif()
set(_HEXSIM_FIRST_OS ${HEXSIM_OS} CACHE INTERNAL "CMake cannot change a build folder's system")

set(CMAKE_SYSTEM_PROCESSOR hexagon)
get_filename_component(_hexsim_parent "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)
if(EXISTS "${CMAKE_CURRENT_LIST_DIR}/toolchain") # installed
    set(_hexsim_drivers "${CMAKE_CURRENT_LIST_DIR}/toolchain")
    get_filename_component(_hexsim_programs "${_hexsim_parent}/../bin" ABSOLUTE)
else()
    set(_hexsim_drivers "${_hexsim_parent}/toolchain")
    set(_hexsim_programs "${_hexsim_parent}/build")
endif()
set(CMAKE_C_COMPILER "${_hexsim_drivers}/hexsim-cc")
set(CMAKE_CXX_COMPILER "${_hexsim_drivers}/hexsim-c++")
set(CMAKE_ASM_COMPILER "${_hexsim_drivers}/hexsim-cc")
find_program(HEXSIM_EXECUTABLE hexsim HINTS "${_hexsim_programs}" NO_CMAKE_FIND_ROOT_PATH)
set(CMAKE_CROSSCOMPILING_EMULATOR "${HEXSIM_EXECUTABLE}")

# CMake would look for these beside the driver, and then take the host's, which do not know Hexagon.
if(NOT CMAKE_AR)
    execute_process(COMMAND "${CMAKE_C_COMPILER}" -print-prog-name=llvm-ar OUTPUT_VARIABLE _hexsim_ar)
    get_filename_component(_hexsim_llvm "${_hexsim_ar}" DIRECTORY)
endif()
foreach(_hexsim_tool ar nm objcopy objdump ranlib readelf strip)
    string(TOUPPER ${_hexsim_tool} _hexsim_name)
    find_program(CMAKE_${_hexsim_name} llvm-${_hexsim_tool} HINTS "${_hexsim_llvm}" NO_CMAKE_FIND_ROOT_PATH)
endforeach()
foreach(_hexsim_language C CXX ASM)
    set(CMAKE_${_hexsim_language}_COMPILER_AR "${CMAKE_AR}")
    set(CMAKE_${_hexsim_language}_COMPILER_RANLIB "${CMAKE_RANLIB}")
endforeach()

# The system.

# A project may have its own printf or malloc, whose calls must not be turned into calls of the C library.
set(_hexsim_flags -mcpu=hexagon${HEXSIM_ARCH} -fno-builtin-printf -fno-builtin-fprintf -fno-builtin-calloc)
if(HEXSIM_OS STREQUAL "standalone")
    set(CMAKE_SYSTEM_NAME Generic)
    list(APPEND _hexsim_flags --standalone)
else()
    set(CMAKE_SYSTEM_NAME Linux)
endif()
if(CMAKE_SYSROOT)
    list(APPEND CMAKE_CROSSCOMPILING_EMULATOR "--sysroot=${CMAKE_SYSROOT}")
else()
    # If the libraries cannot be had, the user sees why, instead of a test of the compiler that fails.
    execute_process(COMMAND "${CMAKE_C_COMPILER}" -print-sysroot RESULT_VARIABLE _hexsim_status
        OUTPUT_VARIABLE _hexsim_sysroot OUTPUT_STRIP_TRAILING_WHITESPACE)
    if(_hexsim_status)
        message(FATAL_ERROR "hexsim-cc cannot be used")
    endif()
    list(APPEND CMAKE_FIND_ROOT_PATH "${_hexsim_sysroot}")
endif()
list(APPEND CMAKE_CROSSCOMPILING_EMULATOR ${HEXSIM_OPTIONS})

# The vector length and the core. hexsim reads the core from each program, unless HEXSIM_OPTIONS names one.

set(_hexsim_length 0)
if(HEXSIM_HVX_LENGTH)
    set(_hexsim_length ${HEXSIM_HVX_LENGTH})
    list(APPEND _hexsim_flags -mhvx-length=${HEXSIM_HVX_LENGTH}b)
    list(APPEND CMAKE_CROSSCOMPILING_EMULATOR --hvx-length=${HEXSIM_HVX_LENGTH})
else()
    list(APPEND _hexsim_flags -mno-hvx)
endif()
if(HEXSIM_OPTIONS MATCHES ".*--hv[a-z-]*[=;]([0-9]+)" AND NOT CMAKE_MATCH_1 EQUAL _hexsim_length)
    message(FATAL_ERROR "HEXSIM_OPTIONS gives hexsim a vector length of its own; set HEXSIM_HVX_LENGTH instead")
endif()
set(_hexsim_core 0)
if(HEXSIM_OPTIONS MATCHES ".*--ar[ch]*[=;][A-Za-z]*([0-9]+)")
    set(_hexsim_core ${CMAKE_MATCH_1})
endif()

# Every source file includes this. So a project's own flags cannot choose differently, and a change rebuilds everything.
set(_hexsim_check "${CMAKE_BINARY_DIR}/CMakeFiles/hexsim-target.h")
configure_file("${CMAKE_CURRENT_LIST_DIR}/target.h.in" "${_hexsim_check}" @ONLY)

string(REPLACE ";" " " _hexsim_compile_flags "${_hexsim_flags}")
string(APPEND _hexsim_compile_flags " -include \"${_hexsim_check}\"")

# The flags are part of the rule: CMAKE_C_FLAGS_INIT is read only once, and users replace CMAKE_C_FLAGS.
foreach(_hexsim_language C CXX ASM)
    string(JOIN " " CMAKE_${_hexsim_language}_COMPILE_OBJECT "<CMAKE_${_hexsim_language}_COMPILER>"
        "--start-no-unused-arguments ${_hexsim_compile_flags} --end-no-unused-arguments"
        "<DEFINES> <INCLUDES> <FLAGS> -o <OBJECT> -c <SOURCE>")
endforeach()
if(NOT CMAKE_USER_MAKE_RULES_OVERRIDE)
    set(CMAKE_USER_MAKE_RULES_OVERRIDE "${CMAKE_CURRENT_LIST_DIR}/listing-rules.cmake")
endif()
add_link_options(${_hexsim_flags})

# The host's headers and libraries are not for Hexagon, so find_path, find_library and find_package keep to these.

list(APPEND CMAKE_FIND_ROOT_PATH ${CMAKE_PREFIX_PATH} "${CMAKE_SOURCE_DIR}" "${CMAKE_BINARY_DIR}")
foreach(_hexsim_kind INCLUDE LIBRARY PACKAGE)
    if(NOT DEFINED CMAKE_FIND_ROOT_PATH_MODE_${_hexsim_kind})
        set(CMAKE_FIND_ROOT_PATH_MODE_${_hexsim_kind} ONLY)
    endif()
endforeach()
if(NOT DEFINED CMAKE_FIND_ROOT_PATH_MODE_PROGRAM)
    set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
endif()
if(CMAKE_SYSROOT AND NOT DEFINED ENV{PKG_CONFIG_LIBDIR})
    set(ENV{PKG_CONFIG_LIBDIR} "${CMAKE_SYSROOT}/usr/lib/pkgconfig:${CMAKE_SYSROOT}/usr/share/pkgconfig")
    set(ENV{PKG_CONFIG_SYSROOT_DIR} "${CMAKE_SYSROOT}")
elseif(NOT DEFINED ENV{PKG_CONFIG_LIBDIR})
    set(ENV{PKG_CONFIG_LIBDIR} "${CMAKE_BINARY_DIR}/lib/pkgconfig")
endif()
