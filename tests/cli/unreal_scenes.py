"""Scenes for Unreal's loggers, whose results test_utrace_analyzers.py checks.

Run this file to write them as the fuzzer's seeds."""

import struct

from support import FIXTURES
from utrace_writer import DEFINITION, NO_SYNC, START, Writer, narrow, varint, wide

MS = 10**6


def arguments(*values):
    """Packs a message's arguments. A pair is a code and its bytes."""
    pairs = [value if isinstance(value, tuple) else
             (0xC2, wide(value)) if isinstance(value, str) else
             (0x88, struct.pack("<d", value)) if isinstance(value, float) else
             (0x44, struct.pack("<i", value)) for value in values]
    return bytes([len(pairs), *(code for code, _ in pairs)]) + b"".join(data for _, data in pairs)


def game_frames(w, *starts):
    begin = w.declare("Misc.BeginFrame", "Cycle:time FrameType:u8")
    for ts in starts:
        begin(ts, 0)


def log_writers(w):
    return (w.declare("Logging.LogMessageSpec", "LogPoint:u64 CategoryPointer:u64 Line:i32 "
                                                "Verbosity:u8 FileName:str FormatString:wstr"),
            w.declare("Logging.LogMessage", "LogPoint:u64 Cycle:time FormatArgs:bytes", NO_SYNC))


def messages(w):
    spec, log = log_writers(w)
    log(1, 30, arguments(7, "é"), thread=3)
    log(9, 20, arguments(-1, "lost", 0.5))
    spec(1, 50, 1, 0x43, "a.cpp", "late %d %s")
    spec(2, 51, 2, 2, "a.cpp", "first")
    log(2, 10, b"")
    spec(2, 50, 2, 5, "b.cpp", "reloaded")
    log(2, 40, b"")
    w.declare("Logging.LogCategory", "CategoryPointer:u64 Name:str")(50, "LogNet")
    mark = w.declare("Misc.Bookmark", "Cycle:time BookmarkPoint:u64 FormatArgs:bytes")
    mark(25, 1, arguments(2))
    mark(15, 1, arguments(1), thread=3)
    w.declare("Misc.BookmarkSpec", "BookmarkPoint:u64 Line:i32 FormatString:wstr FileName:str")(
        1, 5, "Level %d", "c.cpp")
    w.declare("Diagnostics.Session2", "AppName:str Changelist:u32 InstanceId:u32s TargetType:u8")(
        "Shooter", 12, [1, 2, 3, 0xABC], 200)


def regions(w):
    begin = w.declare("Misc.RegionBegin", "Cycle:time RegionName:wstr Category:wstr")
    end = w.declare("Misc.RegionEnd", "Cycle:time RegionName:wstr")
    begin_id = w.declare("Misc.RegionBeginWithId", "CycleAndId:time RegionName:wstr")
    end_id = w.declare("Misc.RegionEndWithId", "Cycle:time RegionId:time")
    begin(0, "Load", "IO")
    begin_id(10, "Save")
    begin_id(15, "Save")
    end(20, "Load", thread=3)
    end_id(30, 10)
    end_id(40, 15)
    begin(50, "Again", "")
    begin(60, "Again", "")
    end(70, "Stray")


def stat_operation(stat, operation, step, operand=b""):
    return varint(stat << 3 | operation) + varint(step) + operand


def counters(w):
    w.declare("Counters.SetValueInt", "Cycle:time Value:u64 CounterId:u16")(5, -57, 1)
    w.declare("Counters.SetValueFloat", "Cycle:time Value:f64 CounterId:u16")(6, 0.25, 2)
    spec = w.declare("Counters.Spec", "Id:u16 DisplayHint:u8 Name:str")
    spec(1, 1, "Heap")
    spec(3, 0, "Unused")
    batch = w.declare("Stats.EventBatch2", "Data:bytes")
    batch(stat_operation(1, 0, START + 120) + stat_operation(1, 2, 80, varint(10)) +
          stat_operation(2, 4, 1, struct.pack("<d", 0.5)))
    batch(stat_operation(1, 3, START + 110, varint(20)) + stat_operation(1, 1, 20), thread=3)
    batch(stat_operation(2, 5, START + 150, struct.pack("<d", 2.0)), thread=3)
    spec = w.declare("Stats.Spec", "Id:u32 IsMemory:u8 ShouldClearEveryFrame:u8 Name:str")
    spec(1, 0, 1, "Draws")
    spec(2, 0, 0, "Ratio")
    game_frames(w, 100, 200, 300, 400)


def gpu_frame(w, name, base_us, records):
    w.declare("GpuProfiler." + name, "CalibrationBias:u64 TimestampBase:u64 "
              "RenderingFrameNumber:u32 Data:bytes")(-1000, START // 1000 + 1000 + base_us, 7, records)


def gpu_begin(step_us, spec):
    return varint(step_us << 1 | 1) + struct.pack("<I", spec)


def gpu_frames(w):
    gpu_frame(w, "Frame", -5, gpu_begin(0, 1) + gpu_begin(6, 2) + varint(2 << 1) + varint(1 << 1))
    gpu_frame(w, "Frame2", 10, gpu_begin(0, 1) + gpu_begin(1, 2) + varint(2 << 1) + varint(4 << 1))
    w.declare("GpuProfiler.EventSpec", "EventType:u32 Name:wstr")(1, "Scene")


def gpu_queues(w):
    def declare(name, fields):
        return w.declare("GpuProfiler." + name, fields)

    compute = 1 | 2 << 16
    begin = declare("EventBeginBreadcrumb", "SpecId:u32 QueueId:u32 GPUTimestampTOP:time Metadata:bytes")
    end = declare("EventEndBreadcrumb", "QueueId:u32 GPUTimestampBOP:time")
    declare("EventBreadcrumbSpec", "SpecId:u32 StaticName:wstr NameFormat:wstr FieldNames:bytes")(
        1, "", "Shadow %d", b"\x65Light")
    end(0, 5)
    declare("EventBeginWork", "QueueId:u32 GPUTimestampTOP:time CPUTimestamp:time")(0, 10, 4)
    begin(1, 0, 10, b"\x03")
    begin(1, 0, -START, b"")
    end(0, -START)
    end(0, 30)
    begin(2, 0, 28, b"")
    end(0, 40)
    declare("EventEndWork", "QueueId:u32 GPUTimestampBOP:time")(0, 45)
    declare("EventWait", "QueueId:u32 StartTime:time EndTime:time")(compute, 20, 45)
    stats = declare("EventStats", "QueueId:u32 NumDraws:u32 NumPrimitives:u32")
    boundary = declare("EventFrameBoundary", "QueueId:u32 FrameNumber:u32")
    stats(0, 2, 100)
    stats(0, 3, 50)
    boundary(0, 1)
    stats(0, 1, 1)
    boundary(0, 2)
    signal = declare("SignalFence", "QueueId:u32 CPUTimestamp:time Value:u64")
    wait = declare("WaitFence", "QueueId:u32 CPUTimestamp:time QueueToWaitForId:u32 Value:u64")
    wait(compute, 1, 0, 7)
    signal(0, 2, 7)
    signal(0, 3, 9)
    wait(compute, 4, 0, 7)
    wait(compute, 5, 0, 8)
    wait(compute, 6, 0, 10)
    wait(0, 7, compute, 7)
    declare("QueueSpec", "QueueId:u32 TypeString:wstr")(0, "Graphics")


def tasks(w):
    def declare(name, more=""):
        return w.declare("TaskTrace." + name, "Timestamp:time TaskId:u64 " + more)

    created, scheduled, started, finished, completed, destroyed = map(
        declare, ["Created", "Scheduled", "Started", "Finished", "Completed", "Destroyed"])
    launched = declare("Launched", "DebugName:wstr")
    subsequent = declare("SubsequentAdded", "SubsequentId:u64")
    finished(1, 99, thread=3)
    created(2, 1)
    launched(10, 1, "Cull")
    launched(11, 3, "Draw")
    subsequent(12, 1, 2)  # 2 has no body
    subsequent(13, 2, 3)
    scheduled(14, 1)
    w.declare("TaskTrace.WaitingStarted", "Timestamp:time Tasks:u64s")(15, [3])
    started(20, 1, thread=3)
    finished(30, 1, thread=3)
    completed(31, 1, thread=3)
    completed(32, 2, thread=3)
    destroyed(33, 1, thread=3)
    started(40, 3)
    subsequent(41, 4, 3)
    declare("NestedAdded", "NestedId:u64")(42, 3, 5)
    started(43, 4, thread=3)
    finished(44, 4, thread=3)
    started(45, 5, thread=3)
    finished(50, 3)
    w.declare("TaskTrace.WaitingFinished", "Timestamp:time")(55)


def csv(w):
    def declare(name, fields):
        return w.declare("CsvProfiler." + name, fields)

    begin, end, begin_exclusive, end_exclusive = (
        declare(name, "StatId:u64 Cycle:time")
        for name in ["BeginStat", "EndStat", "BeginExclusiveStat", "EndExclusiveStat"])
    integer = declare("CustomStatInt", "StatId:u64 Cycle:time Value:u32 OpType:u8")
    real = declare("CustomStatFloat", "StatId:u64 Cycle:time Value:f32 OpType:u8")
    game_frames(w, 10 * MS, 20 * MS, 30 * MS, 40 * MS)
    for ts, value, operation in [(11, 5, 1), (12, 7, 1), (13, -1, 3), (21, -4, 2), (22, -6, 2)]:
        integer(4, ts * MS, value, operation)
    real(5, 41 * MS, 1.5, 0, thread=3)
    for write, stat, ts in [(end, 1, 10), (begin, 1, 11), (end, 1, 12), (begin, 1, 13),
                            (begin_exclusive, 2, 13), (begin_exclusive, 3, 14), (end, 1, 15),
                            (end_exclusive, 3, 16), (end_exclusive, 2, 19)]:
        write(stat, ts * MS)
    define = declare("DefineInlineStat", "StatId:u64 CategoryIndex:i32 Name:str")
    for stat, category, name in [(1, 0, "Tick"), (2, 1, "Physics"), (3, 1, "Wait"), (4, 2, "Spawns")]:
        define(stat, category, name)
    category = declare("RegisterCategory", "Index:i32 Name:str")
    category(1, "Exclusive")
    category(2, "AI")
    declare("Event", "Cycle:time CategoryIndex:i32 Text:wstr")(15 * MS, 2, "Boss")
    declare("Metadata", "Key:wstr Value:wstr")("Map", "Arena")


def memory(w):
    def declare(name, fields, flags=0):
        return w.declare("Memory." + name, fields, flags)

    def allocator(name, more=""):
        write = declare(name, "Address:u64 Size:u32 AlignmentPow2_SizeLower:u8 " + more)
        return lambda address, size, *rest, **options: write(
            address, size >> 3, 4 << 3 | size & 7, *rest, **options)

    alloc, alloc_in = allocator("AllocSystem"), allocator("Alloc", "RootHeap:u8")
    free = declare("FreeSystem", "Address:u64")
    marker, scope = declare("Marker", "Cycle:time"), declare("MemoryScope", "Tag:i32", NO_SYNC)
    declare("Init", "SizeShift:u8")(3)
    heap = declare("HeapSpec", "Id:u32 ParentId:u32 Name:wstr")
    heap(1, -1, "VRAM")
    heap(20, 1, "Pool")
    marker(10)
    w.enter()
    scope(7)
    alloc(0x100, 101)
    alloc(0x200, 20, thread=3)
    w.leave()
    alloc(0x300, 3)
    alloc_in(0x100, 4096, 1)
    marker(20)
    declare("ReallocFreeSystem", "Address:u64")(0x100, thread=3)
    allocator("ReallocAllocSystem")(0x400, 200, thread=3)
    w.enter()
    declare("MemoryScopePtr", "Ptr:u64", NO_SYNC)(0x400)
    alloc(0x500, 50)
    w.leave()
    declare("HeapMarkAlloc", "Address:u64 Heap:u32")(0x100, 20)
    allocator("AllocVideo")(0x100, 64)
    marker(30)
    free(0x200)
    free(0x999)
    declare("Free", "Address_RootHeap:u64")(1 << 60 | 0x100)
    declare("HeapUnmarkAlloc", "Address:u64 Heap:u32")(0x100, 20)
    declare("TagSpec", "Tag:i32 Display:str")(7, "Meshes")


def events(w):
    name = w.declare("Strings.FName", "DefinitionId:u32 DisplayAnsi:str", NO_SYNC | DEFINITION)
    w.declare("Game.Hit", "Timestamp:time Damage:f32 Who:u32:Strings.FName Path:u32s")(
        10, 2.5, 1, [4, 5], thread=3)
    name(1, "Orc")
    w.declare("Game.Untimed", "Time:f64 Cycle:u8")(1.5, 3)
    w.declare("Game.Dated", "Time:u64")(638 * 10**15)
    w.declare("Game.Lasted", "Time:u64")(250)
    w.declare("$Trace.MemoryStats", "Cycle:u64")(15)
    load = w.declare("Game.Load", "Asset:str", NO_SYNC)
    for ts, asset in [(20, "outer"), (None, "unstamped"), (25, "inner")]:
        w.enter(ts)
        load(asset)
    for ts in [30, None, 50]:
        w.leave(ts)
    w.enter(60)
    load("open")


def attachments(w):
    """What UE 4 attaches, where UE 5 has fields."""
    w.declare("Diagnostics.Session", "AppNameOffset:u8 CommandLineOffset:u8 ConfigurationType:u8")(
        5, 9, 4, attached=b"Win64Game-log")
    w.declare("Counters.Spec", "Id:u16")(1, attached=wide("Größe"))
    w.declare("Counters.SetValueInt", "Cycle:time Value:u64 CounterId:u16")(1, 3, 1)
    w.declare("Stats.Spec", "Id:u32 ShouldClearEveryFrame:u8")(
        1, 1, attached=narrow("Draws") + wide("Draw calls"))
    batch = w.declare("Stats.EventBatch")
    batch(attached=stat_operation(1, 0, START + 2))
    batch(attached=stat_operation(1, 0, 1))
    w.declare("Misc.BeginGameFrame")(attached=varint(START + 10))
    w.declare("Logging.LogCategory", "CategoryPointer:u64")(5, attached=wide("LogOld"))
    w.declare("Logging.LogMessageSpec", "LogPoint:u64 CategoryPointer:u64 Verbosity:u8")(
        1, 5, 4, attached=narrow("even.c") + wide("n=%d"))
    w.declare("Logging.LogMessage", "LogPoint:u64 Cycle:time")(1, 4, attached=arguments(-2))
    w.declare("Misc.BookmarkSpec", "BookmarkPoint:u64")(1, attached=narrow("odd.c") + wide("at %s"))
    w.declare("Misc.Bookmark", "Cycle:time BookmarkPoint:u64")(5, 1, attached=arguments("gate"))
    w.declare("CsvProfiler.RegisterCategory", "Index:u32")(1, attached=wide("AI"))
    custom = w.declare("CsvProfiler.CustomStatInt", "StatId:u64 Cycle:time Value:u32 OpType:u8")
    for stat, kind, name in [(1, "Inline", narrow("Pawns")), (2, "Declared", wide("Paths"))]:
        w.declare(f"CsvProfiler.Define{kind}Stat", "StatId:u64 CategoryIndex:u32")(stat, 1, attached=name)
        custom(stat, 11, stat, 0)
    w.declare("CsvProfiler.Event", "Cycle:time")(12, attached=wide("Boss"))
    w.declare("CsvProfiler.Metadata", "ValueOffset:u16")(8, attached=wide("Map") + wide("Arena"))


def assemble(*scenes, protocol=7):
    writer = Writer(protocol)
    for scene in scenes:
        scene(writer)
    return bytes(writer.data)


def seeds():
    return {
        "loggers.utrace": assemble(messages, regions, counters, gpu_frames, gpu_queues, tasks, csv,
                                   memory, events),
        "attachments.utrace": assemble(attachments, protocol=4),
    }


if __name__ == "__main__":
    for file_name, seed in seeds().items():
        (FIXTURES / "utrace" / file_name).write_bytes(seed)
