file(GLOB FILES RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" "test_*.py")
string(REPLACE ".py" "" NAMES "${FILES}")
foreach(NAME ${NAMES})
  py_test_modules(${NAME} MODULES ${NAME})
endforeach()

# These operators are also checked under the translator.
file(STRINGS "${CMAKE_SOURCE_DIR}/test/white_list/pir_op_test_white_list" TRANSLATED)
set_property(TEST ${TRANSLATED} APPEND PROPERTY ENVIRONMENT "FLAGS_PIR_OPTEST_WHITE_LIST=True")
