find_package(CLI11 2 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
oplearn_program(oplearn_command ${sources})
# Separate units, so that the first build of the demo uses every core.
set_target_properties(oplearn_command PROPERTIES OUTPUT_NAME oplearn UNITY_BUILD OFF)
target_link_libraries(oplearn_command PRIVATE CLI11::CLI11)
target_compile_definitions(oplearn_command PRIVATE OPLEARN_VERSION="${PROJECT_VERSION}")

# Debian's CMake package of libzip needs the library's command-line tools too, so look for the library itself.
find_path(OPLEARN_ZIP_INCLUDE_DIR zip.h REQUIRED)
find_library(OPLEARN_ZIP_LIBRARY zip REQUIRED)
target_include_directories(oplearn_command SYSTEM PRIVATE ${OPLEARN_ZIP_INCLUDE_DIR})
target_link_libraries(oplearn_command PRIVATE ${OPLEARN_ZIP_LIBRARY})
