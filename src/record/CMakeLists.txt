tkl_module(record tkl_readers)
