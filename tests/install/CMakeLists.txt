# A user's project. scripts/check-install copies it, with the README's example, out of the checkout.
cmake_minimum_required(VERSION 3.21)
project(user CXX)

if(OPLEARN_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(oplearn GIT_REPOSITORY ${OPLEARN_GIT_URL} GIT_TAG ${OPLEARN_GIT_TAG})
  FetchContent_MakeAvailable(oplearn)
else()
  find_package(oplearn 0.1 REQUIRED)
endif()

get_target_property(flags oplearn::oplearn INTERFACE_COMPILE_OPTIONS)
if(flags OR TARGET oplearn_command OR TARGET oplearn_settings)
  message(FATAL_ERROR "oplearn brought flags or targets of its own into this project")
endif()

add_executable(forecast forecast.cpp)
target_link_libraries(forecast PRIVATE oplearn::oplearn)
