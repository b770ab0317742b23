include(CMakeFindDependencyMacro)
find_dependency(Eigen3 NO_MODULE)
find_package(nlohmann_json 3.9 QUIET) # Only model files need it.
include(${CMAKE_CURRENT_LIST_DIR}/oplearn-targets.cmake)
