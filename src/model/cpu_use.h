// All that a recording has of a process whose threads it may not watch: a counter of this name, for
// how many CPUs it kept busy until the next value.
#pragma once

#define TKL_CPU_USE "CPU use"
