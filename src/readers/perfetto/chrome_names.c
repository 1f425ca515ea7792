#include "readers/perfetto/chrome_names.h"

enum {
    RENDERER = 2
};

// The common types, as Perfetto's users know them.
// clang-format off
static const char *const process_names[] = {
    [1] = "Browser", "Renderer", "Utility", "Zygote", "SandboxHelper", "Gpu",
    [9] = "Service: network.mojom.NetworkService", "Service: tracing.mojom.TracingService",
    "Service: storage.mojom.StorageService", "Service: audio.mojom.AudioService",
    [40] = "Extension Renderer"};
static const char *const thread_names[] = {
    [1] = "CrProcessMain", "ChromeIOThread", "ThreadPoolBackgroundWorker&",
    "ThreadPoolForegroundWorker&", "ThreadPoolSingleThreadForegroundBlocking&",
    "ThreadPoolSingleThreadBackgroundBlocking&", "ThreadPoolService", "Compositor",
    "VizCompositorThread", "CompositorTileWorker&", "ServiceWorkerThread&", "NetworkService",
    "Chrome_ChildIOThread", "Chrome_IOThread", "CrBrowserMain", "CrRendererMain", "CrUtilityMain",
    "CrGpuMain", "CacheThread_BlockFile", "Media", "AudioOutputDevice",
    [23] = "GpuMemoryThread", "GpuVSyncThread"};
// clang-format on

void tkl_chrome_name_process(struct tkl_builder *builder, int64_t upid, uint64_t type)
{
    struct tkl_process *process = tkl_builder_process(builder, upid);
    if (type < TKL_COUNT_OF(process_names) && process_names[type] &&
        (!process->name || type == RENDERER))
        process->name = tkl_builder_intern_text(builder, process_names[type]);
}

void tkl_chrome_name_thread(struct tkl_builder *builder, int64_t utid, uint64_t type)
{
    struct tkl_thread *thread = tkl_builder_thread(builder, utid);
    if (type < TKL_COUNT_OF(thread_names) && thread_names[type] && !thread->name)
        thread->name = tkl_builder_intern_text(builder, thread_names[type]);
}
