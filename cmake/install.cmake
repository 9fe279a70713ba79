# cmake --install, find_package(shoal), pkg-config and CPack. An installed tree can be moved as a whole.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(libraries linalg)
set(programs shoal-bench)
if(SHOAL_CLUSTER)
  list(APPEND libraries cluster)
  list(APPEND programs shoal shoal-submit)
endif()
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/shoal)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})

foreach(library ${libraries})
  set_target_properties(shoal_${library} PROPERTIES EXPORT_NAME ${library} INSTALL_RPATH $ORIGIN
                                                    INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS shoal_${library} EXPORT shoal INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  configure_file(cmake/shoal-${library}.pc.in shoal-${library}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/shoal-${library}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
set_target_properties(${programs} PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib} INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS ${programs})
install(DIRECTORY include/shoal TYPE INCLUDE)
install(DIRECTORY docs/ drivers/examples TYPE DOC)
install(DIRECTORY job_scripts DESTINATION ${CMAKE_INSTALL_DATADIR}/shoal USE_SOURCE_PERMISSIONS
        REGEX "/(quickstart|run_tests|setup).sh$" EXCLUDE) # those work on a checkout

install(EXPORT shoal NAMESPACE shoal:: FILE shoal-targets.cmake DESTINATION ${package_folder})
configure_package_config_file(cmake/shoal-config.cmake.in shoal-config.cmake INSTALL_DESTINATION ${package_folder}
                              PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(shoal-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/shoal-config.cmake ${PROJECT_BINARY_DIR}/shoal-config-version.cmake
        DESTINATION ${package_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_CONTACT "The Shoal project")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS openmpi-bin)
  if(SHOAL_CUDA) # loaded on first use, so the scan of the libraries misses them
    set(toolkit ${CUDAToolkit_VERSION_MAJOR}-${CUDAToolkit_VERSION_MINOR})
    string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ", libcublas-${toolkit}, libcusolver-${toolkit}")
  endif()
  set(CPACK_SOURCE_IGNORE_FILES /\\.git/ /build[^/]*/)
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
