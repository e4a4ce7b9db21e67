include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/quartet)
install(TARGETS quartet EXPORT quartet-targets)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/quartet TYPE INCLUDE)
install(EXPORT quartet-targets NAMESPACE quartet:: DESTINATION ${package_dir})

if(TARGET quartet-mpi)
  set_target_properties(quartet-mpi PROPERTIES INSTALL_RPATH "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>")
  install(TARGETS quartet-mpi EXPORT quartet-mpi-targets)
  install(EXPORT quartet-mpi-targets NAMESPACE quartet:: DESTINATION ${package_dir})
endif()

get_target_property(quartet_type quartet TYPE)
configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/quartet-config.cmake.in quartet-config.cmake
                              INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(quartet-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/quartet-config.cmake ${PROJECT_BINARY_DIR}/quartet-config-version.cmake
              ${CMAKE_CURRENT_LIST_DIR}/check_boost.cmake
        DESTINATION ${package_dir})

# Only one kind of library is installed, so a static one's dependencies must not need `--static`.
set(linked_libraries "-L$<TARGET_LINKER_FILE_DIR:OpenCL::OpenCL> -lOpenCL")
if(quartet_type STREQUAL "STATIC_LIBRARY")
  string(APPEND linked_libraries " -L$<TARGET_LINKER_FILE_DIR:clFFT> -lclFFT -L$<TARGET_LINKER_FILE_DIR:fmt::fmt> -lfmt"
         " -L$<TARGET_LINKER_FILE_DIR:Boost::filesystem> -lboost_filesystem -pthread"
         "$<$<BOOL:${CMAKE_DL_LIBS}>: -l${CMAKE_DL_LIBS}>$<$<PLATFORM_ID:Linux>: -Wl,--exclude-libs=libquartet.a>")
endif()
file(RELATIVE_PATH pkgconfig_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH prefix_to_include ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(RELATIVE_PATH prefix_to_lib ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/quartet.pc.in quartet.pc.in @ONLY)
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/$<CONFIG>/quartet.pc INPUT ${PROJECT_BINARY_DIR}/quartet.pc.in)
install(FILES ${PROJECT_BINARY_DIR}/$<CONFIG>/quartet.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(QUARTET_BUILD_BENCH)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(quartet-bench PROPERTIES INSTALL_RPATH "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>/${bin_to_lib}")
  install(TARGETS quartet-bench)
endif()
