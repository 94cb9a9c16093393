# The CMake package, and the examples of each build system.
