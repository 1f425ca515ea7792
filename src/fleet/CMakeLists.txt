tkl_module(fleet tkl_sql tkl_readers)
