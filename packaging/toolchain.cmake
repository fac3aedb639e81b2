# Builds for Hexagon with clang, and lets ctest and try_run run the results on hexsim. docs/ci.md has an example.
#   HEXSIM_OS          linux (the default) or standalone
#   HEXSIM_ARCH        the core: v60 (the default) to v73
#   HEXSIM_HVX_LENGTH  64, 128 (the default) or OFF
#   HEXSIM_OPTIONS     a list of further options for hexsim
#   CMAKE_SYSROOT      a C library for Linux; without one, programs are freestanding

set(HEXSIM_OS linux CACHE STRING "linux or standalone")
set(HEXSIM_ARCH v60 CACHE STRING "The Hexagon core")
set(HEXSIM_HVX_LENGTH 128 CACHE STRING "Bytes in an HVX vector, or OFF")
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES HEXSIM_OS HEXSIM_ARCH HEXSIM_HVX_LENGTH)

set(CMAKE_SYSTEM_PROCESSOR hexagon)
find_program(HEXSIM_CLANG NAMES clang-22 clang-21 clang-20 clang-19 clang NO_CMAKE_FIND_ROOT_PATH)
get_filename_component(_hexsim_prefix "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)
find_program(HEXSIM_EXECUTABLE hexsim HINTS "${_hexsim_prefix}/bin" NO_CMAKE_FIND_ROOT_PATH)
set(CMAKE_CROSSCOMPILING_EMULATOR "${HEXSIM_EXECUTABLE}")

set(_hexsim_flags "-mcpu=hexagon${HEXSIM_ARCH} -G0")
if(HEXSIM_HVX_LENGTH)
    string(APPEND _hexsim_flags " -mhvx -mhvx-length=${HEXSIM_HVX_LENGTH}b")
    list(APPEND CMAKE_CROSSCOMPILING_EMULATOR --hvx-length=${HEXSIM_HVX_LENGTH})
endif()

if(HEXSIM_OS STREQUAL "standalone")
    set(CMAKE_SYSTEM_NAME Generic)
    string(APPEND _hexsim_flags " -fno-pic -ffreestanding")
    set(CMAKE_EXE_LINKER_FLAGS_INIT "--config=\"${CMAKE_CURRENT_LIST_DIR}/examples/standalone/clang.cfg\"")
elseif(NOT HEXSIM_OS STREQUAL "linux")
    message(FATAL_ERROR "HEXSIM_OS must be linux or standalone, not '${HEXSIM_OS}'")
elseif(CMAKE_SYSROOT)
    set(CMAKE_SYSTEM_NAME Linux)
    set(CMAKE_EXE_LINKER_FLAGS_INIT "-fuse-ld=lld")
    list(APPEND CMAKE_CROSSCOMPILING_EMULATOR "--sysroot=${CMAKE_SYSROOT}")
else()
    set(CMAKE_SYSTEM_NAME Linux)
    string(APPEND _hexsim_flags " -fno-pic -ffreestanding")
    set(CMAKE_EXE_LINKER_FLAGS_INIT "-fuse-ld=lld -nostdlib -static")
endif()
list(APPEND CMAKE_CROSSCOMPILING_EMULATOR ${HEXSIM_OPTIONS})

if(NOT CMAKE_SYSROOT)
    set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY) # CMake's trial programs expect a C library
endif()

foreach(_hexsim_language C CXX ASM)
    if(NOT CMAKE_${_hexsim_language}_COMPILER)
        set(CMAKE_${_hexsim_language}_COMPILER "${HEXSIM_CLANG}")
    endif()
    set(CMAKE_${_hexsim_language}_COMPILER_TARGET hexagon-unknown-linux-musl)
    set(CMAKE_${_hexsim_language}_FLAGS_INIT "${_hexsim_flags}")
endforeach()
string(APPEND CMAKE_CXX_FLAGS_INIT " --driver-mode=g++")
