// The IR of a test that chooses none.
PHI_DEFINE_EXPORTED_bool(enable_pir_api, true, "Build programs in PIR");
