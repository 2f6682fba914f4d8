# Each folder is a suite and a CTest label. In it, each bats file and each C file is one test.
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
include_directories(${PROJECT_SOURCE_DIR})

file(GLOB programs CONFIGURE_DEPENDS unit/*.c)
foreach(file ${programs})
  get_filename_component(name ${file} NAME_WE)
  add_executable(test_${name} ${file})
  target_link_libraries(test_${name} PRIVATE kiln_commands PkgConfig::cmocka)
  add_test(NAME unit/${name} COMMAND test_${name})
  set_tests_properties(unit/${name} PROPERTIES LABELS unit TIMEOUT 300)
endforeach()

file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.bats)
foreach(file ${scripts})
  get_filename_component(suite ${file} DIRECTORY)
  get_filename_component(name ${file} NAME_WE)
  add_test(NAME ${suite}/${name} COMMAND bats --print-output-on-failure
           ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  set_tests_properties(${suite}/${name} PROPERTIES LABELS ${suite} TIMEOUT 7200
                       ENVIRONMENT KILN=$<TARGET_FILE:kiln>)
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
  set_tests_properties(fuzz/${name} PROPERTIES LABELS fuzz TIMEOUT 300)
endforeach()
