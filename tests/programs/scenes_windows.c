// What scenes need of Windows, and the scenes that only it can play.
#include "scenes.h"

#include <fcntl.h>
#include <io.h>

#include "probe/wire_windows.h"

#include <sddl.h>
#include <shellapi.h>

void prepare_streams(void)
{
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
}

static HANDLE open_mailbox(void)
{
    char name[TKL_WIRE_NAME_BYTES];
    snprintf(name, sizeof name, TKL_WIRE_MAILBOX_NAME, getenv(TKL_WIRE_RECORDER_VARIABLE));
    return OpenFileMappingA(FILE_MAP_WRITE | READ_CONTROL, FALSE, name);
}

static struct tkl_wire_mailbox *map_mailbox(HANDLE section)
{
    struct tkl_wire_mailbox *mailbox = MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, 0);
    CHECK(mailbox);
    return mailbox;
}

// To suspend the recorder, or resume it.
void obey_test(int command)
{
    typedef LONG NTAPI action_fn(HANDLE);
    action_fn *act = (action_fn *)tkl_wire_function(
        "ntdll.dll", command == 's' ? "NtSuspendProcess" : "NtResumeProcess");
    CHECK(act(OpenProcess(PROCESS_SUSPEND_RESUME, FALSE, map_mailbox(open_mailbox())->pid)) == 0);
}

long long monotonic_ns(void)
{
    LARGE_INTEGER ticks, per_second;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&per_second);
    return (long long)((__int128)ticks.QuadPart * 1000000000 / per_second.QuadPart);
}

void name_this_thread(const char *name)
{
    typedef HRESULT WINAPI name_fn(HANDLE, const wchar_t *);
    wchar_t wide[64];
    MultiByteToWideChar(CP_UTF8, 0, name, -1, wide, 64);
    ((name_fn *)tkl_wire_function("kernelbase.dll", "SetThreadDescription"))(GetCurrentThread(),
                                                                             wide);
}

void kill_self(int number)
{
    TerminateProcess(GetCurrentProcess(), (UINT)number);
}

int visit_regions(void (*visit)(char *start, size_t size))
{
    int count = 0;
    MEMORY_BASIC_INFORMATION view;
    for (char *at = NULL; VirtualQuery(at, &view, sizeof view); at += view.RegionSize) {
        const struct tkl_wire_label *label = view.BaseAddress;
        if (view.Type != MEM_MAPPED || view.State != MEM_COMMIT || view.Protect != PAGE_READWRITE ||
            label->version != TKL_WIRE_VERSION ||
            view.RegionSize - label->size_bytes >= 4096 + sizeof *label)
            continue;
        count++;
        if (visit)
            visit(at + sizeof *label, label->size_bytes);
    }
    return count;
}

static HANDLE spawn_with_output(const char *name, const char *argument, HANDLE output)
{
    wchar_t program[MAX_PATH], line[256];
    GetModuleFileNameW(NULL, program, MAX_PATH);
    _snwprintf(line, 256, L"scenes %hs %hs", name, argument);
    STARTUPINFOW startup = {sizeof startup, .dwFlags = STARTF_USESTDHANDLES,
                            .hStdInput = GetStdHandle(STD_INPUT_HANDLE), .hStdOutput = output,
                            .hStdError = GetStdHandle(STD_ERROR_HANDLE)};
    PROCESS_INFORMATION child;
    CHECK(CreateProcessW(program, line, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &child));
    CloseHandle(child.hThread);
    return child.hProcess;
}

intptr_t spawn_scene(const char *name, const char *argument)
{
    return (intptr_t)spawn_with_output(name, argument, GetStdHandle(STD_OUTPUT_HANDLE));
}

int reap(intptr_t process)
{
    DWORD status;
    WaitForSingleObject((HANDLE)process, INFINITE);
    CHECK(GetExitCodeProcess((HANDLE)process, &status) && CloseHandle((HANDLE)process));
    return (int)status;
}

void *open_library(const char *path)
{
    return LoadLibraryA(path);
}

void (*library_function(void *library, const char *name))(void)
{
    return (void (*)(void))GetProcAddress(library, name);
}

void close_library(void *library)
{
    FreeLibrary(library);
}

static void linger(const char *delay_ms)
{
    make_pairs(1);
    Sleep((DWORD)atoi(delay_ms));
    make_pairs(1);
}

static void outlive(const char *delay_ms)
{
    spawn_scene("linger", delay_ms);
}

// Ends once its child has come to a meeting.
static void launch(const char *unused)
{
    (void)unused;
    HANDLE from_child, to_us;
    CHECK(CreatePipe(&from_child, &to_us, NULL, 0));
    SetHandleInformation(to_us, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    spawn_with_output("burst", "0", to_us);
    CHECK(ReadFile(from_child, &(char){0}, 1, &(DWORD){0}, NULL));
    puts("ready");
}

// Each with a terminator.
static void arguments(const char *unused)
{
    (void)unused;
    int count;
    wchar_t **words = CommandLineToArgvW(GetCommandLineW(), &count);
    for (int i = 2; i < count; i++) {
        char word[1024];
        fwrite(word, 1, tkl_wire_to_utf8(words[i], wcslen(words[i]) + 1, word, sizeof word),
               stdout);
    }
}

static void die_young(const char *unused)
{
    (void)unused;
    TKL_ZONE("open");
    make_pairs(100);
    kill_self(9);
}

// Children live and die while the recorder can do nothing.
static void unseen(const char *count)
{
    obey_test('s');
    for (int i = atoi(count); i > 0; i--)
        CHECK(reap(spawn_scene("die-young", "-")) == 9);
    obey_test('r');
}

static void print_full_status(const char *recorder)
{
    char line[1024], program[MAX_PATH];
    GetModuleFileNameA(NULL, program, MAX_PATH);
    snprintf(line, sizeof line, "\"%s\" record -o inner.tkl -- \"%s\" killed %d", recorder, program,
             (int)STATUS_ACCESS_VIOLATION);
    PROCESS_INFORMATION child;
    CHECK(CreateProcessA(NULL, line, NULL, NULL, FALSE, 0, NULL, NULL,
                         &(STARTUPINFOA){sizeof(STARTUPINFOA)}, &child));
    printf("%x\n", reap((intptr_t)child.hProcess));
}

static void last_error(const char *unused)
{
    (void)unused;
    SetLastError(1234);
    make_pairs(200000);
    CHECK(GetLastError() == 1234);
}

static DWORD WINAPI work_until_ended(void *working)
{
    name_this_thread("1234567890日本語");
    TKL_BEGIN("open");
    make_pairs(10);
    SetEvent(working);
    Sleep(INFINITE);
    return 0;
}

static DWORD WINAPI make_one_pair(void *unused)
{
    (void)unused;
    make_pairs(1);
    return 0;
}

// A thread that is terminated runs no callback, and a later one may get its id.
static void terminate_threads(const char *count)
{
    HANDLE working = CreateEventW(NULL, FALSE, FALSE, NULL);
    for (int i = atoi(count); i > 0; i--) {
        HANDLE thread = CreateThread(NULL, 0, work_until_ended, working, 0, NULL);
        WaitForSingleObject(working, INFINITE);
        TerminateThread(thread, 0);
        WaitForSingleObject(thread, INFINITE);
        CloseHandle(thread);
        thread = CreateThread(NULL, 0, make_one_pair, NULL, 0, NULL);
        WaitForSingleObject(thread, INFINITE);
        CloseHandle(thread);
    }
}

static HANDLE key_pressed;

static BOOL WINAPI on_key(DWORD event)
{
    (void)event;
    return SetEvent(key_pressed);
}

// Presses it, and then takes its time to finish.
static void press_ctrl_c(const char *unused)
{
    (void)unused;
    key_pressed = CreateEventW(NULL, FALSE, FALSE, NULL);
    SetConsoleCtrlHandler(on_key, TRUE);
    CHECK(GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0));
    CHECK(WaitForSingleObject(key_pressed, 60000) == WAIT_OBJECT_0);
    linger("500");
    exit(5);
}

static void print_security(HANDLE object)
{
    SECURITY_INFORMATION parts = OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION;
    DWORD security[256], size;
    char *text;
    CHECK(GetKernelObjectSecurity(object, parts, security, sizeof security, &size));
    CHECK(ConvertSecurityDescriptorToStringSecurityDescriptorA(security, SDDL_REVISION_1, parts,
                                                               &text, NULL));
    puts(text);
}

static char *user_as_text(void)
{
    union tkl_wire_user user;
    char *text;
    CHECK(ConvertSidToStringSidA(tkl_wire_find_user(&user), &text));
    return text;
}

static void security(const char *unused)
{
    (void)unused;
    char name[TKL_WIRE_NAME_BYTES];
    snprintf(name, sizeof name, TKL_WIRE_BELL_NAME, getenv(TKL_WIRE_RECORDER_VARIABLE));
    puts(user_as_text());
    print_security(open_mailbox());
    print_security(OpenEventA(READ_CONTROL, FALSE, name));
}

// Stands in for a recorder, with a mailbox open to all, and prints how many letters a child posts.
static void mailbox_of(const char *owner)
{
    char text[256], recorder[32], name[TKL_WIRE_NAME_BYTES];
    snprintf(text, sizeof text, "O:%sD:(A;;GA;;;WD)", strcmp(owner, "us") ? owner : user_as_text());
    SECURITY_ATTRIBUTES attributes = {sizeof attributes};
    CHECK(ConvertStringSecurityDescriptorToSecurityDescriptorA(
        text, SDDL_REVISION_1, &attributes.lpSecurityDescriptor, NULL));
    snprintf(recorder, sizeof recorder, "stand-in-%lu", GetCurrentProcessId());
    snprintf(name, sizeof name, TKL_WIRE_MAILBOX_NAME, recorder);
    struct tkl_wire_mailbox *mailbox = map_mailbox(CreateFileMappingA(
        INVALID_HANDLE_VALUE, &attributes, PAGE_READWRITE, 0, sizeof *mailbox, name));
    mailbox->pid = GetCurrentProcessId();
    for (uint64_t position = 0; position < TKL_WIRE_SLOTS; position++)
        mailbox->slots[position] = position;
    SetEnvironmentVariableA(TKL_WIRE_RECORDER_VARIABLE, recorder);
    CHECK(reap(spawn_scene("pairs", "1")) == 0);
    int letters = 0;
    while (mailbox->slots[letters] != (uint64_t)letters)
        letters++;
    printf("%d\n", letters);
}

// More than the mailbox holds at once, naming handles that are not sections or do not exist.
static void bad_letters(const char *count)
{
    struct tkl_wire_mailbox *mailbox = map_mailbox(open_mailbox());
    for (uint64_t i = 0, end = (uint64_t)atoi(count); i < end; i++) {
        uint64_t position = 1 + i; // our own region was the first
        uint64_t value = i % 2 ? ERROR_NOT_ENOUGH_MEMORY : 0x100000 + 4 * i;
        while (mailbox->slots[position % TKL_WIRE_SLOTS] != position)
            Sleep(1);
        mailbox->slots[position % TKL_WIRE_SLOTS] =
            (i % 2 ? TKL_WIRE_LETTER_FAILURE : TKL_WIRE_LETTER_REGION) | value << 32;
    }
    make_pairs(1);
}

const struct scene system_scenes[] = {
    {"linger", linger},
    {"outlive", outlive},
    {"launch", launch},
    {"arguments", arguments},
    {"die-young", die_young},
    {"unseen", unseen},
    {"print-full-status", print_full_status},
    {"last-error", last_error},
    {"terminate-threads", terminate_threads},
    {"press-ctrl-c", press_ctrl_c},
    {"security", security},
    {"mailbox-of", mailbox_of},
    {"bad-letters", bad_letters},
    {NULL, NULL},
};
