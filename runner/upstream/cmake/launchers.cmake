# Stand-ins for Paddle's launchers, for a tree that uses them without defining them.
# A commit's own definitions replace these.

function(py_test_modules NAME)
  cmake_parse_arguments(given "SERIAL" "" "MODULES;DEPS;ENVS" ${ARGN})
  add_test(NAME ${NAME} COMMAND ${CMAKE_COMMAND} -E env ${given_ENVS} ${PYTHON_EXECUTABLE}
           ${PADDLE_SOURCE_DIR}/tools/test_runner.py ${given_MODULES})
endfunction()

function(py_test NAME)
  cmake_parse_arguments(given "" "" "SRCS;DEPS;ARGS;ENVS" ${ARGN})
  add_test(NAME ${NAME} COMMAND ${CMAKE_COMMAND} -E env ${given_ENVS} ${PYTHON_EXECUTABLE}
           ${given_SRCS} ${given_ARGS})
endfunction()

function(bash_test_modules NAME)
  cmake_parse_arguments(given "SERIAL" "TIMEOUT;START_BASH" "DEPS;ENVS;LABELS" ${ARGN})
  add_test(NAME ${NAME} COMMAND ${CMAKE_COMMAND} -E env TEST_TARGET_NAME=${NAME} ${given_ENVS}
           bash ${given_START_BASH})
  set_tests_properties(${NAME} PROPERTIES LABELS "${given_LABELS}")
endfunction()
