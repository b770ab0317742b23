# Settings of the project's own programs. None of them reaches a user of oplearn::oplearn.
option(OPLEARN_NATIVE "Tune programs for this machine" OFF)
option(OPLEARN_OPENMP "Use OpenMP if the compiler has it" ON)
option(OPLEARN_WARNINGS_AS_ERRORS "Fail on warnings" OFF)
set(OPLEARN_SANITIZERS "" CACHE STRING "Value of -fsanitize=, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_package(nlohmann_json 3.9 REQUIRED)

add_library(oplearn_settings INTERFACE)
target_link_libraries(oplearn_settings INTERFACE oplearn::oplearn)
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  target_compile_options(oplearn_settings INTERFACE
    -Wall -Wextra -Wpedantic -Wshadow
    # GCC reports both inside its own AVX-512 intrinsics, as Eigen calls them.
    $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-uninitialized>
    # Designated initialisers leave defaults out on purpose.
    -Wno-missing-field-initializers
    $<$<BOOL:${OPLEARN_WARNINGS_AS_ERRORS}>:-Werror>
    $<$<BOOL:${OPLEARN_NATIVE}>:-march=native>)
endif()
if(OPLEARN_SANITIZERS)
  target_compile_options(oplearn_settings INTERFACE -fsanitize=${OPLEARN_SANITIZERS} -fno-sanitize-recover=all)
  target_link_options(oplearn_settings INTERFACE -fsanitize=${OPLEARN_SANITIZERS})
endif()
if(OPLEARN_OPENMP)
  find_package(OpenMP QUIET COMPONENTS CXX)
  target_link_libraries(oplearn_settings INTERFACE $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX>)
endif()

# Most build time goes into templates that the sources of a program share, so they compile as one unit.
function(oplearn_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE oplearn_settings)
  list(LENGTH ARGN source_count)
  if(source_count GREATER 1)
    set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
endfunction()
