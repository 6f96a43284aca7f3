# What find_package(peri) reads. Link peri::peri, or peri::core alone to load no LibTorch.
include(CMakeFindDependencyMacro)
find_dependency(nlohmann_json 3.11)
include(${CMAKE_CURRENT_LIST_DIR}/peri-targets.cmake)
