tkl_module(api tkl_export tkl_readers)
