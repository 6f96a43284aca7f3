# Users link peri::peri. It has two halves because whatever links LibTorch loads it at start-up.
foreach(half core neural)
  string(TOUPPER ${half} HALF)
  add_library(peri_${half} SHARED)
  peri_sources(peri_${half} ${PERI_${HALF}_MODULES})
  add_library(peri::${half} ALIAS peri_${half})
  target_include_directories(peri_${half} PRIVATE . PUBLIC
                             $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
  set_target_properties(peri_${half} PROPERTIES EXPORT_NAME ${half})
  target_compile_features(peri_${half} PUBLIC cxx_std_20)
  target_compile_options(peri_${half} PRIVATE
                         $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
  # Highway compiles each kernel once per instruction set; these add build time but no speed.
  target_compile_definitions(peri_${half} PRIVATE
    "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2|HWY_ALL_SVE)")
  target_link_libraries(peri_${half} PRIVATE hwy::hwy OpenMP::OpenMP_CXX)
endforeach()

target_include_directories(peri_core SYSTEM PRIVATE ${FFMPEG_INCLUDE_DIR} ${ISAL_INCLUDE_DIR})
target_link_libraries(peri_core
  PUBLIC nlohmann_json::nlohmann_json
  PRIVATE CURL::libcurl Eigen3::Eigen ${FFMPEG_LIBRARIES} ${ISAL_LIBRARY} JPEG::JPEG opencv_core
          opencv_imgcodecs opencv_imgproc OpenSSL::Crypto PNG::PNG TIFF::TIFF)
set_property(SOURCE core/version.cpp PROPERTY COMPILE_DEFINITIONS PERI_VERSION="${peri_VERSION}")

target_link_libraries(peri_neural PUBLIC peri::core PRIVATE torch)

add_library(peri_library INTERFACE)
add_library(peri::peri ALIAS peri_library)
set_target_properties(peri_library PROPERTIES EXPORT_NAME peri)
target_link_libraries(peri_library INTERFACE peri::core peri::neural)
