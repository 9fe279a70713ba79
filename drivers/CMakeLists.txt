# The programs.
if(SHOAL_CLUSTER)
  add_subdirectory(shoal)
endif()
add_subdirectory(bench)
