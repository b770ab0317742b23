find_package(benchmark REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS speed/*.cpp)
oplearn_program(oplearn_speed ${sources} ${PROJECT_SOURCE_DIR}/include/oplearn/control/c_interface.cpp)
target_compile_definitions(oplearn_speed PRIVATE OPLEARN_FLOAT)
target_link_libraries(oplearn_speed PRIVATE benchmark::benchmark_main)

# Each file here is a program that prints a table of results.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  oplearn_program(oplearn_${name} ${source})
endforeach()

if(OPLEARN_BUILD_TESTS)
  foreach(paper causal_paper rbon_paper)
    add_test(NAME "oplearn_${paper} --quick runs" COMMAND oplearn_${paper} --quick)
  endforeach()
endif()
