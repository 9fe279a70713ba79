file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(shoal-lra-tests ${sources})
target_link_libraries(shoal-lra-tests PRIVATE shoal::cluster shoal_test_support GTest::gtest_main Threads::Threads)
shoal_add_tests(shoal-lra-tests)
