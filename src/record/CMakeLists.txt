tkl_module(record tkl_model)
