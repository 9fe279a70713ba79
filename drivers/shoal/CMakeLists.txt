find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(shoal ${sources})
target_link_libraries(shoal PRIVATE shoal::cluster CLI11::CLI11 fmt::fmt)
target_compile_definitions(shoal PRIVATE SHOAL_VERSION="${PROJECT_VERSION}")
