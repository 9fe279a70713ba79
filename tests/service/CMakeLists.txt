file(GLOB sources CONFIGURE_DEPENDS *.cpp ../doctor/*.cpp ../generate/*.cpp ../inspect/*.cpp)
add_executable(shoal-service-tests ${sources})
target_link_libraries(shoal-service-tests PRIVATE shoal::cluster GTest::gtest_main)
add_test(NAME shoal-service-tests COMMAND shoal-service-tests --gtest_brief=1)
