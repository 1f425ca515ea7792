#include "os/thread.h"

#include <process.h>
#include <windows.h>

#include "base/compiler.h"

_Static_assert(sizeof(SRWLOCK) == sizeof(struct tkl_mutex), "a lock is a pointer");
_Static_assert(sizeof(CONDITION_VARIABLE) == sizeof(struct tkl_condition), "so is a condition");

void tkl_mutex_lock(struct tkl_mutex *mutex)
{
    AcquireSRWLockExclusive((SRWLOCK *)mutex);
}

void tkl_mutex_unlock(struct tkl_mutex *mutex)
{
    ReleaseSRWLockExclusive((SRWLOCK *)mutex);
}

void tkl_condition_wait(struct tkl_condition *condition, struct tkl_mutex *mutex)
{
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex, INFINITE, 0);
}

void tkl_condition_wait_for(struct tkl_condition *condition, struct tkl_mutex *mutex,
                            int64_t timeout_ns)
{
    int64_t timeout_ms = TKL_MIN(TKL_MAX(timeout_ns, 0) / 1000000 + 1, INT32_MAX);
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex, (DWORD)timeout_ms,
                              0);
}

void tkl_condition_wake_one(struct tkl_condition *condition)
{
    WakeConditionVariable((CONDITION_VARIABLE *)condition);
}

void tkl_condition_wake_all(struct tkl_condition *condition)
{
    WakeAllConditionVariable((CONDITION_VARIABLE *)condition);
}

static unsigned __stdcall enter(void *argument)
{
    struct tkl_os_thread *thread = argument;
    thread->run(thread->context);
    return 0;
}

bool tkl_os_thread_start(struct tkl_os_thread *thread, void (*run)(void *), void *context)
{
    thread->run = run;
    thread->context = context;
    thread->native = LongToHandle((long)_beginthreadex(NULL, 0, enter, thread, 0, NULL));
    return thread->native != NULL;
}

void tkl_os_thread_join(struct tkl_os_thread *thread)
{
    WaitForSingleObject(thread->native, INFINITE);
    CloseHandle(thread->native);
}

void tkl_os_thread_lower_priority(void)
{
    SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_BELOW_NORMAL);
}

// The mask is empty for a process that spans several groups of processors.
unsigned tkl_cpu_count(void)
{
    DWORD_PTR allowed = 0, present;
    GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present);
    return allowed ? tkl_count_bits(allowed) : GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}
