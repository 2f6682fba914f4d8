# Each folder is a suite and a CTest label. In it, each bats file and each C file is one test.
# Two tags of bats count here: `quick` puts a test of a slow suite in CI, and the file tag
# `ordinary-user` takes root's powers from all of a file's tests.
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
include_directories(${PROJECT_SOURCE_DIR})

file(GLOB programs CONFIGURE_DEPENDS unit/*.c)
foreach(file ${programs})
  get_filename_component(name ${file} NAME_WE)
  add_executable(test_${name} ${file})
  target_link_libraries(test_${name} PRIVATE kiln_commands PkgConfig::cmocka)
  add_test(NAME unit/${name} COMMAND test_${name})
  set_tests_properties(unit/${name} PROPERTIES LABELS "unit;unit/${name}" TIMEOUT 300)
endforeach()

# bats_test(NAME LABELS FILE [BATS FLAG...])
function(bats_test name labels file)
  file(READ ${file} text)
  if(text MATCHES "\n# bats file_tags=[^\n]*ordinary-user")
    set(user unshare --map-user=4242 --map-group=4242)
  endif()
  # The longest start first, so that no core idles at the end. Toolchains take longest by far.
  string(LENGTH "${text}" cost)
  if(text MATCHES "support/(packages|servers|cluster)|KILN_DEV_CACHE/mirror")
    math(EXPR cost "${cost} + 100000")
  endif()
  add_test(NAME ${name} COMMAND ${user} bats --print-output-on-failure ${ARGN}
           ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  set_tests_properties(${name} PROPERTIES LABELS "${labels}" COST ${cost} TIMEOUT 7200
                       ENVIRONMENT KILN=$<TARGET_FILE:kiln>)
endfunction()

file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.bats)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scripts})
foreach(file ${scripts})
  get_filename_component(suite ${file} DIRECTORY)
  get_filename_component(name ${file} NAME_WE)
  bats_test(${suite}/${name} "${suite};${suite}/${name}" ${file})
  file(STRINGS ${file} quick REGEX "^# bats .*tags=.*quick")
  if(quick)
    bats_test(quick/${suite}/${name} quick ${file} --filter-tags quick)
  endif()
endforeach()

file(GLOB fuzz_targets CONFIGURE_DEPENDS fuzz/*.c)
list(FILTER fuzz_targets EXCLUDE REGEX "/replay.c$")
add_library(replay OBJECT fuzz/replay.c)
foreach(file ${fuzz_targets})
  get_filename_component(name ${file} NAME_WE)
  add_executable(fuzz_${name} ${file})
  target_link_libraries(fuzz_${name} PRIVATE kiln_commands
                        $<IF:$<BOOL:${KILN_FUZZ}>,-fsanitize=fuzzer,$<TARGET_OBJECTS:replay>>)
  add_dependencies(fuzz_${name} replay)
  add_test(NAME fuzz/${name} COMMAND fuzz_${name} ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/corpus/${name})
  set_tests_properties(fuzz/${name} PROPERTIES LABELS "fuzz;fuzz/${name}" TIMEOUT 300)
endforeach()
