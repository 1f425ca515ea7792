tkl_module(analysis tkl_model)
