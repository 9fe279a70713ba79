# The programs.
if(SHOAL_CLUSTER)
  add_subdirectory(shoal)
  add_executable(shoal-dispatch-rate dispatch_rate/main.cpp)
  target_link_libraries(shoal-dispatch-rate PRIVATE shoal::cluster fmt::fmt)
endif()
add_subdirectory(bench)
