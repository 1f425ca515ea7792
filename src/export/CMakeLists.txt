tkl_module(export tkl_sql tkl_analysis)
