// How a region reaches the recorder on Windows. The probe puts a handle to it into the recorder's
// process, which keeps it alive whatever becomes of the program, and then posts the handle's value
// in the recorder's mailbox. Every step is whole or absent, so a thread may be killed at any point.
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <windows.h>
#if defined(__x86_64__) && !defined(_MSC_VER)
#include <cpuid.h>
#endif

#include "probe/wire.h"

// The names of objects. The first two take the recorder's name, the last a thread's id.
#define TKL_WIRE_MAILBOX_NAME "Local\\%s"
#define TKL_WIRE_BELL_NAME "Local\\%s-bell"           // an event that wakes the recorder
#define TKL_WIRE_ROOM_NAME "Local\\tickline-room-%lu" // one that wakes a thread whose ring is full
#define TKL_WIRE_NAME_BYTES 96

#define TKL_WIRE_SLOTS 16384

// A queue from many probes to the recorder. An empty slot holds the position that may fill it, so
// one exchange both claims and fills it.
struct tkl_wire_mailbox {
    uint32_t pid, tid;      // the recorder's
    _Atomic uint64_t taken; // the recorder has emptied the positions before this
    _Atomic uint64_t slots[TKL_WIRE_SLOTS];
};

// A letter is one of these marks, a handle or an error code, and in its low half the sender's id.
#define TKL_WIRE_LETTER_REGION (UINT64_C(2) << 62)
#define TKL_WIRE_LETTER_FAILURE (UINT64_C(3) << 62)
#define TKL_WIRE_LETTER_VALUE 0x3fffffff

// The start of a section. The region follows it.
struct tkl_wire_label {
    _Alignas(128) uint32_t version;
    uint32_t subject;
    uint32_t size_bytes;
    uint32_t process; // with a process's region, the recorder's handle to that process
};

union tkl_wire_user {
    TOKEN_USER token;
    char space[sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE];
};

// Who runs this process, kept in `user`; or NULL.
static inline PSID tkl_wire_find_user(union tkl_wire_user *user)
{
    HANDLE token;
    DWORD size;
    if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token))
        return NULL;
    bool found = GetTokenInformation(token, TokenUser, user, sizeof *user, &size);
    CloseHandle(token);
    return found ? user->token.User.Sid : NULL;
}

// Anyone may take the name of a recorder that has ended, but cannot give what they make to us.
static inline bool tkl_wire_belongs_to_user(HANDLE object)
{
    union tkl_wire_user user;
    DWORD security[(SECURITY_DESCRIPTOR_MIN_LENGTH + SECURITY_MAX_SID_SIZE) / sizeof(DWORD)], size;
    PSID owner = NULL, us = tkl_wire_find_user(&user);
    BOOL defaulted;
    return GetKernelObjectSecurity(object, OWNER_SECURITY_INFORMATION, security, sizeof security,
                                   &size) &&
           GetSecurityDescriptorOwner(security, &owner, &defaulted) && owner && us &&
           EqualSid(owner, us);
}

// Lets in this user alone, and names the user as owner, which probes check.
struct tkl_wire_privacy {
    SECURITY_ATTRIBUTES attributes;
    SECURITY_DESCRIPTOR descriptor;
    union tkl_wire_user user;
    union {
        ACL list;
        char space[sizeof(ACL) + sizeof(ACCESS_ALLOWED_ACE) + SECURITY_MAX_SID_SIZE];
    } access;
};

static inline bool tkl_wire_privacy_init(struct tkl_wire_privacy *privacy)
{
    SECURITY_DESCRIPTOR *descriptor = &privacy->descriptor;
    ACL *list = &privacy->access.list;
    PSID user = tkl_wire_find_user(&privacy->user);
    privacy->attributes = (SECURITY_ATTRIBUTES){sizeof privacy->attributes, descriptor, FALSE};
    return user && InitializeAcl(list, sizeof privacy->access, ACL_REVISION) &&
           AddAccessAllowedAce(list, ACL_REVISION, GENERIC_ALL, user) &&
           InitializeSecurityDescriptor(descriptor, SECURITY_DESCRIPTOR_REVISION) &&
           SetSecurityDescriptorOwner(descriptor, user, FALSE) &&
           SetSecurityDescriptorDacl(descriptor, TRUE, list, FALSE);
}

static inline bool tkl_wire_counter_is_steady(void)
{
    const unsigned power_leaf = 0x80000007, invariant = 1 << 8;
    unsigned answer[4] = {0};
#if defined(_MSC_VER) && defined(_M_X64) && !defined(_M_ARM64EC)
    __cpuid((int *)answer, (int)power_leaf); // which every x64 processor has
#elif defined(__x86_64__)
    __get_cpuid(power_leaf, &answer[0], &answer[1], &answer[2], &answer[3]);
#else
    (void)power_leaf;
#endif
    return answer[3] & invariant;
}

#define TKL_WIRE_CONTROL_NAME_BYTES 128

// The first to come, probe or recorder, makes it. `group` may be NULL. A section, or NULL.
static inline HANDLE tkl_wire_open_control(const char *group,
                                           char name[TKL_WIRE_CONTROL_NAME_BYTES])
{
    struct tkl_wire_privacy privacy;
    name[0] = '\0';
    if (!tkl_wire_privacy_init(&privacy))
        return NULL;
    PSID user = privacy.user.token.User.Sid;
    snprintf(name, TKL_WIRE_CONTROL_NAME_BYTES, "Local\\tickline-control-%lu-%.48s",
             *GetSidSubAuthority(user, *GetSidSubAuthorityCount(user) - 1U), group ? group : "");
    HANDLE section = CreateFileMappingA(INVALID_HANDLE_VALUE, &privacy.attributes, PAGE_READWRITE,
                                        0, sizeof(struct tkl_wire_control), name);
    if (!section || tkl_wire_belongs_to_user(section))
        return section;
    CloseHandle(section);
    SetLastError(ERROR_ACCESS_DENIED);
    return NULL;
}

static inline void tkl_wire_set_event(const char *name)
{
    HANDLE event = OpenEventA(EVENT_MODIFY_STATE, FALSE, name);
    if (event) {
        SetEvent(event);
        CloseHandle(event);
    }
}

// For what older systems lack, or no default library links. The library is one that is loaded.
static inline void (*tkl_wire_function(const char *library, const char *name))(void)
{
    return (void (*)(void))GetProcAddress(GetModuleHandleA(library), name);
}

// Writes as many whole characters as fit, with no terminator. Returns their size.
static inline uint32_t tkl_wire_to_utf8(const wchar_t *text, size_t count, char *out, size_t room)
{
    for (size_t kept = count < room ? count : room; kept; kept--) {
        if (kept < count && IS_HIGH_SURROGATE(text[kept - 1]))
            continue;
        if ((size_t)WideCharToMultiByte(CP_UTF8, 0, text, (int)kept, NULL, 0, NULL, NULL) <= room)
            return (uint32_t)WideCharToMultiByte(CP_UTF8, 0, text, (int)kept, out, (int)room, NULL,
                                                 NULL);
    }
    return 0;
}

// What SetThreadDescription gave a thread, padded with zeroes. Returns its length.
static inline uint32_t tkl_wire_thread_name(DWORD pid, DWORD tid,
                                            char name[TKL_WIRE_THREAD_NAME_BYTES])
{
    typedef HRESULT WINAPI describe_fn(HANDLE, wchar_t **);
    describe_fn *describe =
        (describe_fn *)tkl_wire_function("kernelbase.dll", "GetThreadDescription");
    memset(name, 0, TKL_WIRE_THREAD_NAME_BYTES);
    HANDLE thread = describe ? OpenThread(THREAD_QUERY_LIMITED_INFORMATION, FALSE, tid) : NULL;
    if (!thread)
        return 0;
    uint32_t size = 0;
    wchar_t *text;
    if (GetProcessIdOfThread(thread) == pid && SUCCEEDED(describe(thread, &text))) {
        size = tkl_wire_to_utf8(text, wcslen(text), name, TKL_WIRE_THREAD_NAME_BYTES - 1);
        LocalFree(text);
    }
    CloseHandle(thread);
    return size;
}
