// The program and its descendants are kept in a job, only so that they can be counted.
#include "os/program.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <wchar.h>

#include "os/native.h"
#include "os/windows/command_line.h"
#include "os/windows/wide.h"

#define MOST_PATH 32768

static atomic_uint interruptions; // since the last update

static BOOL WINAPI on_event(DWORD event)
{
    interruptions++;
    // The console is closing, and returning would end us before the file is complete.
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT)
        Sleep(INFINITE);
    return TRUE;
}

bool tkl_program_init(struct tkl_program *program, struct tkl_error *err)
{
    *program = (struct tkl_program){.descriptor = -1};
    return SetConsoleCtrlHandler(on_event, TRUE) ||
           tkl_fail_native(err, "", "cannot watch for Ctrl-C");
}

void tkl_program_deinit(struct tkl_program *program)
{
    SetConsoleCtrlHandler(on_event, FALSE);
    if (program->running)
        CloseHandle(LongToHandle(program->descriptor));
    if (program->job)
        CloseHandle(program->job);
}

static bool find_in(const wchar_t *folders, const char *name, wchar_t path[MOST_PATH])
{
    static const wchar_t *const endings[] = {L".exe", L".bat", L".cmd", L""};
    wchar_t *wide = tkl_wide_from_utf8(name), *whole = calloc(strlen(name) + 5, sizeof *whole);
    bool found = false;
    for (size_t i = 0; wide && whole && !found && i < TKL_COUNT_OF(endings); i++) {
        wcscat(wcscpy(whole, wide), endings[i]);
        DWORD size = SearchPathW(folders, whole, NULL, MOST_PATH, path, NULL);
        found = size && size < MOST_PATH && !(GetFileAttributesW(path) & FILE_ATTRIBUTE_DIRECTORY);
    }
    free(wide);
    free(whole);
    return found;
}

// As cmd.exe does: here, unless the user has turned that off, and then along PATH.
static bool find(const char *name, wchar_t path[MOST_PATH])
{
    const wchar_t *folders = _wgetenv(L"PATH");
    bool bare = !strpbrk(name, "/\\:");
    if (((!bare || NeedCurrentDirectoryForExePathW(L"")) && find_in(L".", name, path)) ||
        (bare && folders && *folders && find_in(folders, name, path)))
        return true;
    SetLastError(ERROR_FILE_NOT_FOUND);
    return false;
}

static bool is_batch_file(const wchar_t *path)
{
    const wchar_t *ending = wcsrchr(path, '.');
    return ending && (_wcsicmp(ending, L".bat") == 0 || _wcsicmp(ending, L".cmd") == 0);
}

static bool check_batch_words(const char *file, const char *const *arguments, struct tkl_error *err)
{
    for (size_t i = 0; arguments[i]; i++) {
        if (!tkl_batch_can_take(i ? arguments[i] : file)) {
            tkl_error_set(err, TKL_ERROR_IO, TKL_NO_OFFSET,
                          "cannot run: cmd.exe would act on the quote, %% or line break in %s",
                          i ? arguments[i] : file);
            tkl_error_name_file(err, arguments[0]);
            return false;
        }
    }
    return true;
}

// A program that asks to leave the job may, as it could have started without us.
static HANDLE create_job(HANDLE process)
{
    HANDLE job = CreateJobObjectW(NULL, NULL);
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
                                                       JOB_OBJECT_LIMIT_BREAKAWAY_OK};
    if (!job ||
        (SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits) &&
         AssignProcessToJobObject(job, process)))
        return job;
    CloseHandle(job);
    return NULL;
}

static bool launch(struct tkl_program *program, const wchar_t *path, wchar_t *line)
{
    STARTUPINFOW startup = {sizeof startup, .dwFlags = STARTF_USESTDHANDLES,
                            .hStdInput = GetStdHandle(STD_INPUT_HANDLE),
                            .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE),
                            .hStdError = GetStdHandle(STD_ERROR_HANDLE)};
    PROCESS_INFORMATION child;
    if (!CreateProcessW(path, line, NULL, NULL, TRUE, CREATE_SUSPENDED, NULL, NULL, &startup,
                        &child))
        return false;
    program->job = create_job(child.hProcess);
    ResumeThread(child.hThread);
    CloseHandle(child.hThread);
    program->pid = child.dwProcessId;
    program->descriptor = HandleToLong(child.hProcess);
    program->running = true;
    return true;
}

bool tkl_program_start(struct tkl_program *program, char *const *arguments, struct tkl_error *err)
{
    const char *const *words = (const char *const *)arguments;
    wchar_t path[MOST_PATH];
    char *file = find(words[0], path) ? tkl_wide_to_utf8(path) : NULL;
    if (!file)
        return tkl_fail_native(err, words[0], "cannot run");
    bool batch = is_batch_file(path), started = false;
    if (!batch || check_batch_words(file, words, err)) {
        if (batch)
            wcscpy(path + GetSystemDirectoryW(path, MAX_PATH), L"\\cmd.exe");
        wchar_t *line = (batch ? tkl_batch_command_line : tkl_command_line)(file, words);
        started =
            (line && launch(program, path, line)) || tkl_fail_native(err, words[0], "cannot run");
        free(line);
    }
    free(file);
    return started;
}

static bool shares_console(DWORD pid)
{
    DWORD pids[1024], count = GetConsoleProcessList(pids, TKL_COUNT_OF(pids));
    for (DWORD i = 0; i < count; i++)
        if (count > TKL_COUNT_OF(pids) || pids[i] == pid)
            return true;
    return false;
}

#define FUNCTION(library, name) ((__typeof__(&name))(void (*)(void))GetProcAddress(library, #name))

// False if it has none. Linking user32.dll would slow the start of every command.
static bool close_windows(DWORD pid)
{
    HMODULE user = LoadLibraryExW(L"user32.dll", NULL, LOAD_LIBRARY_SEARCH_SYSTEM32);
    bool asked = false;
    for (HWND window = NULL;
         user && (window = FUNCTION(user, FindWindowExW)(NULL, window, NULL, NULL));) {
        DWORD owner = 0;
        FUNCTION(user, GetWindowThreadProcessId)(window, &owner);
        if (owner == pid && FUNCTION(user, IsWindowVisible)(window))
            asked |= FUNCTION(user, PostMessageW)(window, WM_CLOSE, 0, 0) != 0;
    }
    return asked;
}

// A program on our console has had the key already. Most games are on none: they are asked to
// close, and ended if that is not possible or the user asks again.
static void pass_on_interruption(const struct tkl_program *program)
{
    DWORD pid = (DWORD)program->pid;
    if (!shares_console(pid) && (program->interruptions > 1 || !close_windows(pid)))
        TerminateProcess(LongToHandle(program->descriptor), CONTROL_C_EXIT);
}

static bool job_has_processes(HANDLE job)
{
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION counts;
    // With no job there is no telling, and the caller must look for them in its own way.
    return !job ||
           !QueryInformationJobObject(job, JobObjectBasicAccountingInformation, &counts,
                                      sizeof counts, NULL) ||
           counts.ActiveProcesses;
}

void tkl_program_update(struct tkl_program *program)
{
    HANDLE process = LongToHandle(program->descriptor);
    if (program->running && WaitForSingleObject(process, 0) == WAIT_OBJECT_0) {
        DWORD status = 1;
        GetExitCodeProcess(process, &status);
        CloseHandle(process);
        program->status = (int)status;
        program->descriptor = -1;
        program->running = false;
    }
    unsigned count = atomic_exchange(&interruptions, 0);
    program->interruptions += count;
    if (count && program->running)
        pass_on_interruption(program);
    program->has_descendants =
        program->pid && (program->running || job_has_processes(program->job));
}

void tkl_program_wait(struct tkl_program *program)
{
    while (program->running) {
        WaitForSingleObject(LongToHandle(program->descriptor), 50);
        tkl_program_update(program);
    }
}
