# Gives `make NAME.s` and `make NAME.i` the flags of toolchain.cmake. CMake sets these rules after it has read that file.
foreach(_hexsim_language C CXX)
    set(_hexsim_rule "<CMAKE_${_hexsim_language}_COMPILER> ${_hexsim_compile_flags} <DEFINES> <INCLUDES> <FLAGS>")
    set(CMAKE_${_hexsim_language}_CREATE_ASSEMBLY_SOURCE "${_hexsim_rule} -o <ASSEMBLY_SOURCE> -S <SOURCE>")
    set(CMAKE_${_hexsim_language}_CREATE_PREPROCESSED_SOURCE "${_hexsim_rule} -o <PREPROCESSED_SOURCE> -E <SOURCE>")
endforeach()
