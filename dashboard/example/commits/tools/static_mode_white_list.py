STATIC_MODE_TESTING_LIST = ["test_softmax_op"]
