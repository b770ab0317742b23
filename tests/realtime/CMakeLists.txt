# The C interface, and shared use under ThreadSanitizer, on models that the other test programs save at build time.
enable_language(C)
include(CheckCXXSourceRuns)

add_library(oplearn_c STATIC ${PROJECT_SOURCE_DIR}/include/oplearn/control/c_interface.cpp)
target_link_libraries(oplearn_c PUBLIC oplearn_settings)

# ThreadSanitizer cannot be combined with the others.
if(NOT OPLEARN_SANITIZERS)
  set(CMAKE_REQUIRED_FLAGS -fsanitize=thread)
  check_cxx_source_runs("int main() {}" OPLEARN_HAS_THREAD_SANITIZER)
  if(OPLEARN_HAS_THREAD_SANITIZER)
    target_compile_options(oplearn_c PUBLIC -fsanitize=thread -O1)
    target_link_options(oplearn_c PUBLIC -fsanitize=thread)
  else()
    message(WARNING "ThreadSanitizer does not run here, so test_realtime cannot see data races")
  endif()
endif()

oplearn_program(test_realtime realtime_test.cpp)
target_link_libraries(test_realtime PRIVATE oplearn_c oplearn_test_main)

add_executable(test_c99 c99_test.c forecasters.txt operators.txt)
set_target_properties(test_c99 PROPERTIES C_STANDARD 99 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF)
target_link_libraries(test_c99 PRIVATE oplearn_c)

function(save_models kind program)
  add_custom_command(OUTPUT ${kind}s.txt COMMAND ${program} [save-models] DEPENDS ${program} VERBATIM)
  if(TARGET oplearn_command)
    add_custom_command(OUTPUT exported_${kind}.h COMMAND oplearn_command export ${kind}s0.safetensors -o exported_${kind}.h
                       DEPENDS oplearn_command ${kind}s.txt)
    target_sources(test_c99 PRIVATE exported_${kind}.h)
    target_include_directories(test_c99 PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
    target_compile_definitions(test_c99 PRIVATE WITH_EXPORT)
  endif()
endfunction()
save_models(forecaster test_forecasting)
save_models(operator test_operators)
add_dependencies(test_realtime test_c99)

add_test(NAME "The C interface and exported models work from C99" COMMAND test_c99)
add_test(NAME "Real-time calls share models without races or allocations" COMMAND test_realtime)

# A folder for each format version, with what [save-models] wrote in that version's first release. Never rewrite one.
file(GLOB versions ${PROJECT_SOURCE_DIR}/tests/saved_models/version_*)
foreach(folder IN LISTS versions)
  cmake_path(GET folder FILENAME version)
  add_test(NAME "Saved models of ${version} load and predict as they did" COMMAND test_c99 saved WORKING_DIRECTORY ${folder})
endforeach()
