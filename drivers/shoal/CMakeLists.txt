find_package(CLI11 REQUIRED)

add_library(shoal_arguments OBJECT arguments.cpp)
target_include_directories(shoal_arguments PUBLIC . ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(shoal_arguments PUBLIC fmt::fmt PRIVATE CLI11::CLI11)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/arguments.cpp$")
add_executable(shoal ${sources})
target_link_libraries(shoal PRIVATE shoal_arguments shoal::cluster)
target_compile_definitions(shoal PRIVATE SHOAL_VERSION="${PROJECT_VERSION}")

# Links none of Shoal's libraries, which take longer to load than a small job takes to run.
set(client_sources comm/failure.cpp comm/signals.cpp io/file.cpp service/client.cpp service/spool.cpp)
list(TRANSFORM client_sources PREPEND ${PROJECT_SOURCE_DIR}/src/)
add_executable(shoal-submit submit/main.cpp ${client_sources})
target_link_libraries(shoal-submit PRIVATE shoal_arguments)
