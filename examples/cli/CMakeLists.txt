find_package(CLI11 2 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
oplearn_program(oplearn_command ${sources})
# Separate units, so that the first build of the demo uses every core.
set_target_properties(oplearn_command PROPERTIES OUTPUT_NAME oplearn UNITY_BUILD OFF)
target_link_libraries(oplearn_command PRIVATE CLI11::CLI11)
target_compile_definitions(oplearn_command PRIVATE OPLEARN_VERSION="${PROJECT_VERSION}")

# Loading libraries is most of a small job. So .npz files are read with minizip, which needs only zlib, and the C++
# library is linked statically where that is possible.
find_package(ZLIB REQUIRED)
find_path(OPLEARN_MINIZIP_INCLUDE_DIR minizip/unzip.h REQUIRED)
find_library(OPLEARN_MINIZIP_LIBRARY minizip REQUIRED)
target_include_directories(oplearn_command SYSTEM PRIVATE ${OPLEARN_MINIZIP_INCLUDE_DIR})
target_link_libraries(oplearn_command PRIVATE ${OPLEARN_MINIZIP_LIBRARY} ZLIB::ZLIB)
include(CheckLinkerFlag)
check_linker_flag(CXX "-static-libstdc++;-static-libgcc" OPLEARN_HAS_STATIC_RUNTIME)
if(OPLEARN_HAS_STATIC_RUNTIME)
  target_link_options(oplearn_command PRIVATE -static-libstdc++ -static-libgcc)
endif()
