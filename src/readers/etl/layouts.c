#include "readers/etl/layouts.h"

struct tkl_etl_member {
    uint8_t field, type;
    uint8_t since, before; // the versions that have it; a `before` of 0 is no limit
    bool is_optional;      // the payload may end here
};

// clang-format off
#define IN(since, before, name, type) {TKL_ETL_##name, TKL_ETL_##type, since, before}
#define ALL(name, type) IN(0, 0, name, type)
#define SINCE(version, name, type) IN(version, 0, name, type)
#define BEFORE(version, name, type) IN(0, version, name, type)
#define MAYBE(version, name, type) {TKL_ETL_##name, TKL_ETL_##type, version, 0, true}
#define MEMBERS(name, ...) static const struct tkl_etl_member name[] = {__VA_ARGS__, {0}}

MEMBERS(logfile,
    ALL(BufferSize, U32), ALL(Version, U32), ALL(ProviderVersion, U32),
    ALL(NumberOfProcessors, U32), ALL(EndTime, U64), ALL(TimerResolution, U32),
    ALL(MaxFileSize, U32), ALL(LogFileMode, U32), ALL(BuffersWritten, U32), ALL(UNUSED, U32),
    ALL(PointerSize, U32), ALL(EventsLost, U32), ALL(CpuSpeedInMHz, U32), ALL(UNUSED, POINTER),
    ALL(UNUSED, POINTER), ALL(UNUSED, TIME_ZONE), ALL(BootTime, U64), ALL(PerfFreq, U64),
    ALL(StartTime, U64), ALL(ClockType, U32), ALL(BuffersLost, U32), MAYBE(0, SessionName, UTF16),
    MAYBE(0, FileName, UTF16));
MEMBERS(group_masks, ALL(GroupMask1, U32), ALL(GroupMask2, U32));

MEMBERS(process,
    ALL(UniqueProcessKey, POINTER), ALL(ProcessId, U32), ALL(ParentId, U32), ALL(SessionId, U32),
    ALL(ExitStatus, I32), SINCE(3, UNUSED, POINTER), SINCE(4, Flags, U32), ALL(UserSID, USER),
    ALL(ImageFileName, TEXT), MAYBE(2, CommandLine, UTF16), MAYBE(4, PackageFullName, UTF16),
    MAYBE(4, ApplicationId, UTF16));
MEMBERS(process_id, ALL(ProcessId, U32));
MEMBERS(thread,
    BEFORE(1, ThreadId, U32), ALL(ProcessId, U32), SINCE(1, ThreadId, U32),
    MAYBE(2, StackBase, POINTER), SINCE(2, StackLimit, POINTER), SINCE(2, UserStackBase, POINTER),
    SINCE(2, UserStackLimit, POINTER), SINCE(2, Affinity, POINTER),
    SINCE(2, Win32StartAddr, POINTER), SINCE(2, TebBase, POINTER), SINCE(2, SubProcessTag, U32),
    SINCE(3, BasePriority, U8), SINCE(3, PagePriority, U8), SINCE(3, IoPriority, U8),
    SINCE(3, Flags, U8), MAYBE(3, ThreadName, UTF16));
MEMBERS(thread_name, ALL(ProcessId, U32), ALL(ThreadId, U32), ALL(ThreadName, UTF16));
MEMBERS(image,
    ALL(ImageBase, POINTER), BEFORE(1, ImageSize, U32), SINCE(1, ImageSize, POINTER),
    SINCE(1, ProcessId, U32), SINCE(2, ImageChecksum, U32), SINCE(2, TimeDateStamp, U32),
    SINCE(2, UNUSED, U32), SINCE(2, DefaultBase, POINTER), SINCE(2, UNUSED, UUID),
    ALL(FileName, UTF16));
MEMBERS(image_id,
    ALL(ImageBase, POINTER), ALL(ProcessId, U32), ALL(Guid, UUID), ALL(Age, U32),
    MAYBE(0, FileName, TEXT));

// The importer reads these five for itself, since most records are one of them.
MEMBERS(context_switch,
    ALL(NewThreadId, U32), ALL(OldThreadId, U32), ALL(NewThreadPriority, I8),
    ALL(OldThreadPriority, I8), ALL(PreviousCState, U8), ALL(UNUSED, U8),
    ALL(OldThreadWaitReason, U8), ALL(OldThreadWaitMode, U8), ALL(OldThreadState, U8),
    ALL(OldThreadWaitIdealProcessor, U8), MAYBE(0, NewThreadWaitTime, U32));
MEMBERS(ready, ALL(ThreadId, U32), ALL(AdjustReason, U8), ALL(AdjustIncrement, I8), ALL(Flags, U8));
MEMBERS(sample,
    ALL(InstructionPointer, POINTER), ALL(ThreadId, U32), ALL(Count, U16), ALL(Flags, U8));
MEMBERS(stack,
    ALL(EventTimeStamp, I64), ALL(ProcessId, U32), ALL(ThreadId, U32), ALL(Stack, ADDRESSES));
MEMBERS(stack_reference,
    ALL(EventTimeStamp, I64), ALL(ProcessId, U32), ALL(ThreadId, U32), ALL(StackKey, POINTER));

MEMBERS(stack_key, ALL(StackKey, POINTER), ALL(Stack, ADDRESSES));
MEMBERS(interval, ALL(Source, U32), ALL(NewInterval, U32), ALL(OldInterval, U32));
MEMBERS(kernel_pages, ALL(PageCounts, ADDRESSES));
MEMBERS(provider_pages, ALL(PriorityLevels, U8), ALL(PageCounts, ADDRESSES));

MEMBERS(disk_transfer,
    ALL(DiskNumber, U32), ALL(IrpFlags, U32), ALL(TransferSize, U32), ALL(UNUSED, U32),
    ALL(Offset, I64), ALL(FileKey, POINTER), SINCE(2, Irp, POINTER),
    SINCE(1, HighResResponseTime, I64), SINCE(3, ThreadId, U32));
MEMBERS(disk_flush,
    ALL(DiskNumber, U32), ALL(IrpFlags, U32), ALL(HighResResponseTime, I64), ALL(Irp, POINTER),
    SINCE(3, ThreadId, U32));
MEMBERS(disk_issue, ALL(Irp, POINTER), SINCE(3, ThreadId, U32));

// Version 3 narrowed the thread's id and moved it behind the pointers.
#define FILE_REQUEST ALL(Irp, POINTER), BEFORE(3, ThreadId, POINTER), ALL(FileObject, POINTER)
#define FILE_THREAD SINCE(3, ThreadId, U32)
MEMBERS(file_name, ALL(FileKey, POINTER), ALL(FileName, UTF16));
MEMBERS(file_create,
    FILE_REQUEST, FILE_THREAD, ALL(CreateOptions, U32), ALL(FileAttributes, U32),
    ALL(ShareAccess, U32), ALL(FileName, UTF16));
MEMBERS(file_simple, FILE_REQUEST, ALL(FileKey, POINTER), FILE_THREAD);
MEMBERS(file_transfer,
    ALL(Offset, I64), FILE_REQUEST, ALL(FileKey, POINTER), FILE_THREAD, ALL(IoSize, U32),
    ALL(IoFlags, U32));
MEMBERS(file_info,
    FILE_REQUEST, ALL(FileKey, POINTER), ALL(ExtraInfo, POINTER), FILE_THREAD, ALL(InfoClass, U32));
MEMBERS(file_path,
    FILE_REQUEST, ALL(FileKey, POINTER), ALL(ExtraInfo, POINTER), FILE_THREAD, ALL(InfoClass, U32),
    ALL(FileName, UTF16));
MEMBERS(file_directory,
    FILE_REQUEST, ALL(FileKey, POINTER), FILE_THREAD, ALL(Length, U32), ALL(InfoClass, U32),
    ALL(FileIndex, U32), MAYBE(0, FileName, UTF16));
MEMBERS(file_end, ALL(Irp, POINTER), ALL(ExtraInfo, POINTER), ALL(NtStatus, U32));

MEMBERS(dxgi_present, ALL(SwapChain, POINTER), ALL(Flags, U32), MAYBE(0, SyncInterval, I32));
MEMBERS(d3d9_present, ALL(SwapChain, POINTER), ALL(Flags, U32));

#define KERNEL(group, opcode, name, role, members) \
    {TKL_ETL_HOOK(group, opcode), TKL_ETL_ROLE_##role, name, members}
#define LIFE(group, start, stop, members) \
    KERNEL(group, 1, start, group, members), KERNEL(group, 2, stop, group, members), \
    KERNEL(group, 3, "DCStart", group, members), KERNEL(group, 4, "DCEnd", group, members)

static const struct tkl_etl_layout kernel_layouts[] = {
    KERNEL(HEADER, 0, "Header", NONE, logfile),
    KERNEL(HEADER, 5, "Extension", ENABLED_GROUPS, group_masks),
    KERNEL(HEADER, 8, "RDComplete", NONE, NULL),
    KERNEL(HEADER, 32, "EndExtension", ENABLED_GROUPS, group_masks),
    LIFE(PROCESS, "Start", "End", process),
    KERNEL(PROCESS, 10, "ImageLoad", IMAGE, image),
    KERNEL(PROCESS, 11, "Terminate", EVENT, process_id),
    KERNEL(PROCESS, 39, "Defunct", PROCESS, process),
    LIFE(THREAD, "Start", "End", thread),
    KERNEL(THREAD, 36, "CSwitch", SWITCH, context_switch),
    KERNEL(THREAD, 37, "CompactCSwitch", NONE, NULL), // see batches.h
    KERNEL(THREAD, 50, "ReadyThread", READY, ready),
    KERNEL(THREAD, 72, "SetName", THREAD, thread_name),
    LIFE(IMAGE, "Start", "Unload", image),
    KERNEL(IMAGE, 10, "Load", IMAGE, image),
    KERNEL(MEMORY, 112, "MemInfo", PAGES, kernel_pages),
    KERNEL(PERFINFO, 46, "SampledProfile", SAMPLE, sample),
    KERNEL(PERFINFO, 73, "CollectionStart", EVENT, interval),
    KERNEL(PERFINFO, 74, "CollectionEnd", EVENT, interval),
    KERNEL(STACK, 32, "Stack", STACK, stack),
    KERNEL(STACK, 34, "KeyCreate", NONE, stack_key),
    KERNEL(STACK, 35, "KeyDelete", STACK, stack_key),
    KERNEL(STACK, 36, "KeyRundown", STACK, stack_key),
    KERNEL(STACK, 37, "KernelKey", STACK, stack_reference),
    KERNEL(STACK, 38, "UserKey", STACK, stack_reference),
    KERNEL(DISK, 10, "Read", DISK, disk_transfer),
    KERNEL(DISK, 11, "Write", DISK, disk_transfer),
    KERNEL(DISK, 12, "ReadInit", EVENT, disk_issue),
    KERNEL(DISK, 13, "WriteInit", EVENT, disk_issue),
    KERNEL(DISK, 14, "Flush", DISK, disk_flush),
    KERNEL(DISK, 15, "FlushInit", EVENT, disk_issue),
    KERNEL(FILE, 0, "Name", FILE_NAME, file_name),
    KERNEL(FILE, 32, "FileCreate", FILE_NAME, file_name),
    KERNEL(FILE, 35, "FileDelete", FILE_NAME, file_name),
    KERNEL(FILE, 36, "FileRundown", FILE_NAME, file_name),
    KERNEL(FILE, 64, "Create", FILE, file_create),
    KERNEL(FILE, 65, "Cleanup", FILE, file_simple),
    KERNEL(FILE, 66, "Close", FILE, file_simple),
    KERNEL(FILE, 67, "Read", FILE, file_transfer),
    KERNEL(FILE, 68, "Write", FILE, file_transfer),
    KERNEL(FILE, 69, "SetInfo", FILE, file_info),
    KERNEL(FILE, 70, "Delete", FILE, file_info),
    KERNEL(FILE, 71, "Rename", FILE, file_info),
    KERNEL(FILE, 72, "DirEnum", FILE, file_directory),
    KERNEL(FILE, 73, "Flush", FILE, file_simple),
    KERNEL(FILE, 74, "QueryInfo", FILE, file_info),
    KERNEL(FILE, 75, "FSControl", FILE, file_info),
    KERNEL(FILE, 76, "OperationEnd", FILE, file_end),
    KERNEL(FILE, 77, "DirNotify", FILE, file_directory),
    KERNEL(FILE, 79, "DeletePath", FILE, file_path),
    KERNEL(FILE, 80, "RenamePath", FILE, file_path),
};

#define IMAGE_IDS TKL_ETL_GUID(0xb3e675d7, 0x2554, 0x4f18, 0x830b2762732560de)
#define KERNEL_MEMORY TKL_ETL_GUID(0xd1d93ef7, 0xe1f2, 0x4f45, 0x994303d245fe6c00)
#define DXGI TKL_ETL_GUID(0xca11c036, 0x0102, 0x4a2d, 0xa6adf03cfed5d3c9)
#define D3D9 TKL_ETL_GUID(0x783aca0a, 0x790e, 0x4d7f, 0x8451aa850511c6b9)

static const struct {
    struct tkl_etl_guid provider;
    struct tkl_etl_layout layout;
} provider_layouts[] = {
    {IMAGE_IDS, {36, TKL_ETL_ROLE_IMAGE_ID, NULL, image_id}},
    {KERNEL_MEMORY, {1, TKL_ETL_ROLE_PAGES, NULL, provider_pages}},
    {DXGI, {42, TKL_ETL_ROLE_PRESENT, NULL, dxgi_present}},
    {DXGI, {55, TKL_ETL_ROLE_PRESENT, NULL, dxgi_present}}, // with multiplane overlays
    {D3D9, {1, TKL_ETL_ROLE_PRESENT, NULL, d3d9_present}},
};
// clang-format on

const struct tkl_etl_layout *tkl_etl_layout_of(const struct tkl_etl_record *record)
{
    static const struct tkl_etl_layout unknown, timeless = {.role = TKL_ETL_ROLE_NONE};
    for (size_t i = 0; record->form == TKL_ETL_KERNEL && i < TKL_COUNT_OF(kernel_layouts); i++) {
        if (kernel_layouts[i].id == record->id)
            return &kernel_layouts[i];
    }
    for (size_t i = 0; i < TKL_COUNT_OF(provider_layouts); i++) {
        if (provider_layouts[i].layout.id == record->id &&
            tkl_etl_guid_equal(provider_layouts[i].provider, tkl_etl_provider(record)))
            return &provider_layouts[i].layout;
    }
    return record->form == TKL_ETL_MESSAGE ? &timeless : &unknown;
}

bool tkl_etl_fields_read(struct tkl_etl_fields *fields, const struct tkl_etl_layout *layout,
                         const struct tkl_etl_record *record, struct tkl_cursor payload)
{
    memset(fields->place_of, 0, sizeof fields->place_of);
    fields->values[0] = (struct tkl_etl_value){0};
    fields->count = 1;
    for (const struct tkl_etl_member *member = layout->members; member && member->type; member++) {
        if (record->version < member->since ||
            (member->before && record->version >= member->before))
            continue;
        if (member->is_optional && !tkl_cursor_left(&payload))
            break;
        tkl_etl_value_read(&fields->values[fields->count], &payload, member->type,
                           record->pointer_size);
        if (member->field != TKL_ETL_UNUSED) {
            fields->order[fields->count] = member->field;
            fields->place_of[member->field] = (uint8_t)fields->count++;
        }
    }
    fields->rest = tkl_cursor_rest(&payload);
    return !payload.failed;
}

void tkl_etl_fields_dump(struct tkl_etl_output *out, const struct tkl_etl_fields *fields)
{
#define NAME_OF(name) {#name, sizeof #name - 1},
    static const struct tkl_str names[] = {{0}, TKL_ETL_FIELDS(NAME_OF)};
    for (size_t i = 1; i < fields->count; i++)
        tkl_etl_value_dump(out, names[fields->order[i]], &fields->values[i], 0);
}
