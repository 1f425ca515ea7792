tkl_module(os tkl_base Threads::Threads)
