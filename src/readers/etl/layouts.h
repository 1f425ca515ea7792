// The records that do not describe themselves and that we know: their names and their fields.
#pragma once

#include "readers/etl/values.h"

// Spelled as in Microsoft's documents, where those have them.
// clang-format off
#define TKL_ETL_FIELDS(X) \
    X(BufferSize) X(Version) X(ProviderVersion) X(NumberOfProcessors) X(EndTime) \
    X(TimerResolution) X(MaxFileSize) X(LogFileMode) X(BuffersWritten) X(PointerSize) \
    X(EventsLost) X(CpuSpeedInMHz) X(BootTime) X(PerfFreq) X(StartTime) X(ClockType) \
    X(BuffersLost) X(SessionName) X(GroupMask1) X(GroupMask2) \
    X(UniqueProcessKey) X(ProcessId) X(ParentId) X(SessionId) X(ExitStatus) X(Flags) X(UserSID) \
    X(ImageFileName) X(CommandLine) X(PackageFullName) X(ApplicationId) \
    X(ThreadId) X(StackBase) X(StackLimit) X(UserStackBase) X(UserStackLimit) X(Affinity) \
    X(Win32StartAddr) X(TebBase) X(SubProcessTag) X(BasePriority) X(PagePriority) X(IoPriority) \
    X(ThreadName) X(ImageBase) X(ImageSize) X(ImageChecksum) X(TimeDateStamp) X(DefaultBase) \
    X(FileName) X(Guid) X(Age) X(NewThreadId) X(OldThreadId) X(NewThreadPriority) \
    X(OldThreadPriority) X(PreviousCState) X(OldThreadWaitReason) X(OldThreadWaitMode) \
    X(OldThreadState) X(OldThreadWaitIdealProcessor) X(NewThreadWaitTime) X(AdjustReason) \
    X(AdjustIncrement) X(InstructionPointer) X(Count) X(Source) X(NewInterval) X(OldInterval) \
    X(EventTimeStamp) X(StackKey) X(Stack) X(PriorityLevels) X(PageCounts) \
    X(DiskNumber) X(IrpFlags) X(TransferSize) X(Offset) X(FileObject) X(FileKey) X(Irp) \
    X(HighResResponseTime) X(CreateOptions) X(FileAttributes) X(ShareAccess) X(IoSize) X(IoFlags) \
    X(ExtraInfo) X(InfoClass) X(Length) X(FileIndex) X(NtStatus) X(SwapChain) X(SyncInterval)
// clang-format on

enum tkl_etl_field {
    TKL_ETL_UNUSED,
#define TKL_ETL_DECLARE_FIELD(name) TKL_ETL_##name,
    TKL_ETL_FIELDS(TKL_ETL_DECLARE_FIELD) TKL_ETL_FIELD_COUNT
};

// What the importer makes of a record.
enum tkl_etl_role {
    TKL_ETL_ROLE_EVENT, // nothing richer than a row of `event`
    TKL_ETL_ROLE_NONE,
    TKL_ETL_ROLE_TRACELOGGING,
    TKL_ETL_ROLE_PROBE, // TraceLogging from tickline's own provider
    TKL_ETL_ROLE_ENABLED_GROUPS,
    TKL_ETL_ROLE_PROCESS,
    TKL_ETL_ROLE_THREAD,
    TKL_ETL_ROLE_IMAGE,
    TKL_ETL_ROLE_IMAGE_ID,
    TKL_ETL_ROLE_SWITCH,
    TKL_ETL_ROLE_READY,
    TKL_ETL_ROLE_PAGES,
    TKL_ETL_ROLE_SAMPLE,
    TKL_ETL_ROLE_STACK,
    TKL_ETL_ROLE_DISK,
    TKL_ETL_ROLE_FILE,
    TKL_ETL_ROLE_FILE_NAME,
    TKL_ETL_ROLE_PRESENT,
};

// The opcodes of processes, threads and images.
enum {
    TKL_ETL_START = 1,
    TKL_ETL_STOP = 2,
    TKL_ETL_ALIVE_AT_START = 3,
    TKL_ETL_ALIVE_AT_END = 4,
    TKL_ETL_LOAD = 10,
};

struct tkl_etl_layout {
    uint16_t id;
    enum tkl_etl_role role;
    const char *name;                     // of a kernel record, within its group
    const struct tkl_etl_member *members; // NULL if they are not known
};

// Never NULL.
const struct tkl_etl_layout *tkl_etl_layout_of(const struct tkl_etl_record *record);

struct tkl_etl_fields {
    uint8_t place_of[TKL_ETL_FIELD_COUNT]; // 0, whose value is empty, if it is absent
    size_t count;
    uint8_t order[32];
    struct tkl_etl_value values[32];
    struct tkl_str rest; // of the payload
};

// False if the payload is too short for its version.
bool tkl_etl_fields_read(struct tkl_etl_fields *fields, const struct tkl_etl_layout *layout,
                         const struct tkl_etl_record *record, struct tkl_cursor payload);
void tkl_etl_fields_dump(struct tkl_etl_output *out, const struct tkl_etl_fields *fields);

static inline const struct tkl_etl_value *tkl_etl_field(const struct tkl_etl_fields *fields,
                                                        enum tkl_etl_field field)
{
    return &fields->values[fields->place_of[field]];
}

#define TKL_ETL_HAS(fields, name) ((fields)->place_of[TKL_ETL_##name] != 0)
#define TKL_ETL_VALUE(fields, name) tkl_etl_field(fields, TKL_ETL_##name)
#define TKL_ETL_NUMBER(fields, name) (TKL_ETL_VALUE(fields, name)->number)
