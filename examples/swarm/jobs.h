// A small job system: a range of items, split among the workers and the calling thread.
#pragma once

typedef void job_fn(int first, int end);

void jobs_start(void);
void jobs_stop(void);

// Returns once `job` has covered the items from 0 to `count` - 1.
void jobs_run(job_fn *job, int count);
// The same, but all is left to the workers. While one of them is free, a job may call this too.
void jobs_delegate(job_fn *job, int count);
