# The Python bindings export NumPy's include path. CMake refuses to export one inside the source
# tree, which is where it lies when the active virtual environment is the checkout's .venv.
set(_bindings ${PROJECT_NAME}__rosidl_generator_py)
get_property(_dirs TARGET ${_bindings} PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
list(FILTER _dirs EXCLUDE REGEX "/site-packages/")
set_property(TARGET ${_bindings} PROPERTY INTERFACE_INCLUDE_DIRECTORIES ${_dirs})
