# layer(FOLDER [USES LAYER...] [LINKS LIBRARY...]) makes the library kiln_NAME of a folder.
#
# Headers are included by their path from the project's root, but that root is on no include path.
# Each layer exports a folder with a link to itself alone, so a file that includes a layer which its
# own does not use, directly or through others, fails to compile.
function(layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;LINKS")
  get_filename_component(name ${folder} NAME)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c)
  add_library(kiln_${name} STATIC ${sources})
  list(TRANSFORM layer_USES PREPEND kiln_)
  target_link_libraries(kiln_${name} PUBLIC ${layer_USES} ${layer_LINKS})

  set(exported ${PROJECT_BINARY_DIR}/layers/${name})
  get_filename_component(parent ${exported}/${folder} DIRECTORY)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${exported}/${folder} SYMBOLIC)
  target_include_directories(kiln_${name} PUBLIC ${exported})
endfunction()
