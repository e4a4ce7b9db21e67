# Compiles the files of kernels_cl into `target`, for `get_kernel_file` in kernel_files.hpp.
function(quartet_embed_kernels target)
  set(root ${PROJECT_SOURCE_DIR}/kernels_cl)
  file(GLOB paths CONFIGURE_DEPENDS RELATIVE ${root} ${root}/*/*.cl)
  foreach(path IN LISTS paths)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${root}/${path})
    file(READ ${root}/${path} text)
    string(APPEND entries "{\"${path}\", R\"kernel(${text})kernel\"},\n")
  endforeach()

  set(source ${PROJECT_BINARY_DIR}/generated/kernel_files.cpp)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/kernel_files.cpp.in ${source} @ONLY)
  target_sources(${target} PRIVATE ${source})
endfunction()
