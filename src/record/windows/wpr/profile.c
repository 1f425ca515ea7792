#include "record/windows/wpr/profile.h"

#include "os/escape.h"
#include "os/glob.h"

#define HEX4 "[0-9a-fA-F][0-9a-fA-F][0-9a-fA-F][0-9a-fA-F]"
#define GUID_PATTERN HEX4 HEX4 "-" HEX4 "-" HEX4 "-" HEX4 "-" HEX4 HEX4 HEX4
#define GUID_LENGTH 36
#define PROBE_PROVIDER "tickline"

static const char head[] =
    "<?xml version='1.0' encoding='utf-8'?>\n"
    "<WindowsPerformanceRecorder Version='1.0'>\n"
    "<Profiles>\n"
    "<SystemCollector Id='system' Name='NT Kernel Logger'>\n"
    "  <BufferSize Value='1024'/><Buffers Value='128'/>\n"
    "</SystemCollector>\n"
    "<EventCollector Id='events' Name='tickline'>\n"
    "  <BufferSize Value='1024'/><Buffers Value='128'/>\n"
    "</EventCollector>\n"
    "<SystemProvider Id='kernel'>\n"
    "  <Keywords>\n"
    "    <Keyword Value='ProcessThread'/><Keyword Value='Loader'/><Keyword Value='CpuConfig'/>\n"
    "    <Keyword Value='CSwitch'/><Keyword Value='ReadyThread'/>\n"
    "    <Keyword Value='SampledProfile'/><Keyword Value='MemoryInfo'/>\n"
    "  </Keywords>\n"
    "  <Stacks><Stack Value='SampledProfile'/></Stacks>\n"
    "</SystemProvider>\n";

// Microsoft-Windows-DXGI and -D3D9, for presents.
static const char *const graphics[] = {"ca11c036-0102-4a2d-a6ad-f03cfed5d3c9",
                                       "783aca0a-790e-4d7f-8451-aa850511c6b9"};

struct providers {
    struct tkl_buffer *out;
    struct tkl_buffer names; // so far, with a comma after each
    unsigned count;
};

static bool is_guid(struct tkl_str text)
{
    char terminated[GUID_LENGTH + 1] = {0};
    memcpy(terminated, text.data, TKL_MIN(text.size, GUID_LENGTH));
    return text.size == GUID_LENGTH && tkl_glob_matches(GUID_PATTERN, terminated);
}

// wpr looks a plain name up among the installed manifests, and makes the GUID of one with a star
// from its letters, as TraceLogging does. The manifests that people ask for are Windows' own.
static bool needs_star(struct tkl_str name)
{
    return !is_guid(name) && !tkl_str_starts(name, TKL_STR("*")) &&
           !tkl_str_starts(name, TKL_STR("Microsoft-Windows-"));
}

static void add_provider(struct providers *providers, struct tkl_str name)
{
    if (name.size == GUID_LENGTH + 2 && name.data[0] == '{')
        name = tkl_str_until(tkl_str_skip(name, 1), '}');
    if (tkl_str_lists(tkl_buffer_str(&providers->names), ',', name))
        return;
    tkl_buffer_printf(&providers->names, "%.*s,", TKL_STR_ARGS(name));
    tkl_buffer_printf(providers->out, "<EventProvider Id='provider%u' Name='%s", providers->count++,
                      needs_star(name) ? "*" : "");
    tkl_escape_xml(providers->out, name);
    // Which a provider in the kernel needs, and others do not mind.
    tkl_buffer_printf(providers->out, "' NonPagedMemory='true'/>\n");
}

static void put_profile(struct tkl_buffer *out, const char *mode, unsigned provider_count)
{
    tkl_buffer_printf(out,
                      "<Profile Id='tickline.Verbose.%s' Name='tickline' Description='tickline'"
                      " DetailLevel='Verbose' LoggingMode='%s'>\n"
                      "  <Collectors>\n"
                      "    <SystemCollectorId Value='system'>\n"
                      "      <SystemProviderId Value='kernel'/>\n"
                      "    </SystemCollectorId>\n"
                      "    <EventCollectorId Value='events'><EventProviders>\n",
                      mode, mode);
    for (unsigned i = 0; i < provider_count; i++)
        tkl_buffer_printf(out, "      <EventProviderId Value='provider%u'/>\n", i);
    tkl_buffer_printf(out,
                      "    </EventProviders></EventCollectorId>\n  </Collectors>\n</Profile>\n");
}

void tkl_wpr_profile_write(struct tkl_buffer *out, const char *providers)
{
    tkl_buffer_put_str(out, tkl_str_of(head));
    struct providers added = {out};
    for (size_t i = 0; i < TKL_COUNT_OF(graphics); i++)
        add_provider(&added, tkl_str_of(graphics[i]));
    if (providers)
        add_provider(&added, TKL_STR(PROBE_PROVIDER));
    for (struct tkl_str rest = tkl_str_of(providers); rest.size;)
        add_provider(&added, tkl_str_take(&rest, ','));
    put_profile(out, "File", added.count);
    put_profile(out, "Memory", added.count);
    tkl_buffer_printf(out, "</Profiles>\n</WindowsPerformanceRecorder>\n");
    tkl_buffer_deinit(&added.names);
}
