// Windows' file and disk operations, as slices.
#include "model/args.h"
#include "model/spans.h"
#include "readers/kernel/windows_state.h"

enum device {
    FILES,
    DISKS,
};

enum {
    FIRST_DISK_OPCODE = 10,
    FILE_END_OPCODE = 76,
};

// clang-format off
static const char *const operation_names[] = {
    [FIRST_DISK_OPCODE] = "DiskRead", "DiskWrite", "DiskReadInit", "DiskWriteInit", "DiskFlush",
    "DiskFlushInit",
    [TKL_FILE_CREATE] = "CreateFile", "Cleanup", "Close", "ReadFile", "WriteFile", "SetInformation",
    "DeleteFile", "RenameFile", "DirectoryEnumeration", "Flush", "QueryFileInformation",
    "FilesystemControlEvent", "EndOperation", "DirectoryNotification",
    [79] = "DeletePath", "RenamePath",
    [83] = "FltRead", "FltWrite", "FltSetInfo", "FltQueryInfo"};
// clang-format on

struct tkl_file_request {
    uint64_t address, opcode;
    int64_t ts, utid;
    struct tkl_buffer args;
};

static tkl_name_id operation_name(struct tkl_builder *builder, enum device device, uint64_t opcode)
{
    if (opcode < TKL_COUNT_OF(operation_names) && operation_names[opcode])
        return tkl_builder_intern_text(builder, operation_names[opcode]);
    return tkl_builder_intern_printf(builder, "%s %u", device == FILES ? "FileIo" : "DiskIo",
                                     (unsigned)opcode);
}

static void add_slice(struct tkl_windows *kernel, enum device device, int64_t utid, uint64_t opcode,
                      struct tkl_span span)
{
    struct tkl_builder *builder = kernel->builder;
    int64_t track = (int64_t)tkl_map_get(&kernel->io_tracks, (uint64_t)utid, device) - 1;
    if (track == TKL_NONE) {
        track = tkl_builder_add_track(
            builder, device == FILES ? "etw_fileio" : "etw_diskio",
            tkl_builder_intern_text(builder, device == FILES ? "File I/O" : "Disk I/O"));
        tkl_builder_track(builder, track)->utid = utid;
        tkl_builder_allocated(
            builder, tkl_map_set(&kernel->io_tracks, (uint64_t)utid, device, (uint64_t)track + 1));
    }
    span.type = TKL_SPAN_WHOLE;
    span.name = operation_name(builder, device, opcode);
    tkl_builder_span(builder, track, &span);
}

// Frees the request. `missing` is NULL, or says which of its two events was not seen.
static void write_request(struct tkl_windows *kernel, struct tkl_file_request *request, int64_t dur,
                          const char *missing)
{
    if (missing)
        tkl_args_put(&request->args,
                     (struct tkl_arg){tkl_builder_intern_text(kernel->builder, "Missing Event"),
                                      TKL_ARG_TYPE_TEXT, .text = tkl_str_of(missing)});
    if (tkl_builder_allocated(kernel->builder, !request->args.failed))
        add_slice(kernel, FILES, request->utid, request->opcode,
                  (struct tkl_span){
                      .ts = request->ts, .dur = dur, .args = tkl_buffer_str(&request->args)});
    tkl_buffer_deinit(&request->args);
}

// False if no request with that address is open.
static bool take_request(struct tkl_windows *kernel, uint64_t address,
                         struct tkl_file_request *request)
{
    size_t number = tkl_map_get(&kernel->request_of, address, 0);
    if (!number)
        return false;
    struct tkl_file_request *place = &kernel->requests.items[number - 1];
    *request = *place;
    *place = kernel->requests.items[--kernel->requests.count];
    tkl_builder_allocated(kernel->builder,
                          tkl_map_set(&kernel->request_of, place->address, 0, number));
    tkl_map_set(&kernel->request_of, address, 0, 0);
    return true;
}

void tkl_windows_file_begin(struct tkl_windows *kernel, const struct tkl_windows_io *io)
{
    struct tkl_file_request request;
    if (take_request(kernel, io->request, &request))
        write_request(kernel, &request, 0, "End");
    request = (struct tkl_file_request){io->request, io->opcode, io->ts,
                                        tkl_windows_thread(kernel, io->tid)};
    size_t number = kernel->requests.count + 1;
    bool ok = tkl_array_reserve(&kernel->requests, number) &&
              tkl_map_set(&kernel->request_of, io->request, 0, number);
    if (ok) {
        tkl_buffer_put_str(&request.args, io->args);
        kernel->requests.items[kernel->requests.count++] = request;
    }
    tkl_builder_allocated(kernel->builder, ok);
}

void tkl_windows_file_end(struct tkl_windows *kernel, const struct tkl_windows_io *io)
{
    struct tkl_file_request request;
    // Events that lack an address have nothing to do with each other.
    bool was_open = io->request && take_request(kernel, io->request, &request);
    if (!was_open)
        request = (struct tkl_file_request){io->request, FILE_END_OPCODE, io->ts,
                                            tkl_windows_thread(kernel, io->tid)};
    tkl_buffer_put_str(&request.args, io->args);
    write_request(kernel, &request, TKL_MAX(io->ts - request.ts, 0), was_open ? NULL : "Start");
}

void tkl_windows_disk(struct tkl_windows *kernel, const struct tkl_windows_io *io, int64_t dur)
{
    add_slice(kernel, DISKS, tkl_windows_thread(kernel, io->tid), io->opcode,
              (struct tkl_span){.ts = io->ts, .dur = TKL_MAX(dur, 0), .args = io->args});
}

void tkl_windows_finish_io(struct tkl_windows *kernel)
{
    for (size_t i = 0; i < kernel->requests.count; i++)
        write_request(kernel, &kernel->requests.items[i], 0, "End");
    free(kernel->requests.items);
    tkl_map_deinit(&kernel->request_of);
    tkl_map_deinit(&kernel->io_tracks);
}
