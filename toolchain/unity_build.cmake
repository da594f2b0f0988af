# Compile each generated C++ library as one file, so that Fast CDR's headers are parsed only once.
# The introspection library is left out, because its templates cannot share a file.
function(join_generated_sources)
  foreach(kind c cpp fastrtps_c fastrtps_cpp)
    set_target_properties(${PROJECT_NAME}__rosidl_typesupport_${kind} PROPERTIES
      UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endforeach()
endfunction()
cmake_language(DEFER CALL join_generated_sources)
