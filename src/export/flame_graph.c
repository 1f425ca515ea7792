// A flame graph as a plain SVG picture. It has no script, so it is safe to attach anywhere.
#include "base/units.h"
#include "export/flame.h"
#include "os/escape.h"

#define WIDTH 1200.0
#define MARGIN 10.0
#define ROW 17
#define HEADING 40
#define LETTER 7.3    // the width of one, at 12 pixels
#define NARROWEST 0.1 // of a box that is drawn
#define DEEPEST 1000

struct picture {
    struct tkl_export *export;
    struct tkl_call_tree tree;
    struct tkl_buffer out, plain;
    double scale; // pixels to a nanosecond or sample
    uint32_t rows;
};

static bool is_drawn(const struct picture *picture, const struct tkl_call_node *node)
{
    return (double)node->total * picture->scale >= NARROWEST && node->depth < DEEPEST;
}

static void put_text(struct picture *picture, struct tkl_str text, size_t max_columns)
{
    picture->plain.size = 0;
    tkl_escape_terminal(&picture->plain, text, max_columns);
    tkl_escape_xml(&picture->out, tkl_buffer_str(&picture->plain));
    picture->out.failed |= picture->plain.failed;
}

static void put_amount(struct picture *picture, int64_t amount)
{
    if (picture->export->of_samples)
        tkl_buffer_printf(&picture->out, "%s sample%s", tkl_label_count(amount).text,
                          amount == 1 ? "" : "s");
    else
        tkl_buffer_printf(&picture->out, "%s", tkl_label_duration(amount).text);
}

static void put_box(struct picture *picture, const struct tkl_call_node *node, double x)
{
    struct tkl_buffer *out = &picture->out;
    struct tkl_str name = tkl_name_text(tkl_trace_name(picture->export->trace, node->name));
    double width = (double)node->total * picture->scale;
    unsigned y = HEADING + (picture->rows - 1 - node->depth) * ROW;
    unsigned shade = (unsigned)tkl_checksum(name.data, name.size); // the same in every picture
    tkl_buffer_printf(out, "<g><title>");
    put_text(picture, name, 400);
    tkl_buffer_printf(out, " (");
    put_amount(picture, node->total);
    tkl_buffer_printf(out,
                      ", %.2f%%)</title><rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" "
                      "rx=\"2\" fill=\"#%02x%02x%02x\"/>",
                      100 * width / (WIDTH - 2 * MARGIN), x, y, width, ROW - 1, 235 + shade % 20,
                      130 + shade / 20 % 95, 70 + shade / 1900 % 40);
    if (width > 4 * LETTER) {
        tkl_buffer_printf(out, "<text x=\"%.2f\" y=\"%u\">", x + 3, y + ROW - 5);
        put_text(picture, name, (size_t)((width - 6) / LETTER));
        tkl_buffer_printf(out, "</text>");
    }
    tkl_buffer_printf(out, "</g>\n");
}

static void put_heading(struct picture *picture)
{
    unsigned height = HEADING + picture->rows * ROW + (unsigned)MARGIN;
    tkl_buffer_printf(&picture->out,
                      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.0f\" height=\"%u\" "
                      "viewBox=\"0 0 %.0f %u\" "
                      "font-family=\"monospace\" font-size=\"12\">\n"
                      "<style>g:hover rect{stroke:#222}</style>\n"
                      "<rect width=\"100%%\" height=\"100%%\" fill=\"#fcfaf6\"/>\n"
                      "<text x=\"%.0f\" y=\"24\" font-size=\"15\">%s: ",
                      WIDTH, height, WIDTH, height, MARGIN,
                      picture->export->of_samples ? "Sampled stacks" : "Time in zones");
    put_amount(picture, picture->tree.nodes.items[0].total);
    tkl_buffer_printf(&picture->out, "</text>\n");
}

static bool draw(struct picture *picture, struct tkl_error *err)
{
    const struct tkl_call_node *nodes = picture->tree.nodes.items;
    picture->scale = (WIDTH - 2 * MARGIN) / (double)nodes[0].total;
    if (!tkl_call_tree_order(&picture->tree, picture->export->trace,
                             nodes[0].total / (int64_t)(WIDTH / NARROWEST)))
        return tkl_fail_memory(err);
    int64_t hidden = 0;
    for (size_t i = 1; i < picture->tree.nodes.count; i++) {
        hidden += nodes[i].total && !is_drawn(picture, &nodes[i]);
        picture->rows = is_drawn(picture, &nodes[i]) ? TKL_MAX(picture->rows, nodes[i].depth + 1)
                                                     : picture->rows;
    }
    tkl_export_omit(picture->export, "stacks too narrow or deep to draw", hidden);
    put_heading(picture);
    double next_x[DEEPEST + 1] = {MARGIN}; // by depth
    bool ok = true;
    for (size_t i = 0;
         ok && (i = tkl_call_tree_next(&picture->tree, i, i && !is_drawn(picture, &nodes[i])));) {
        if (!is_drawn(picture, &nodes[i]))
            continue;
        double *x = &next_x[nodes[i].depth];
        put_box(picture, &nodes[i], x[1] = x[0]);
        x[0] += (double)nodes[i].total * picture->scale;
        ok = tkl_export_send_some(picture->export, &picture->out, err);
    }
    tkl_buffer_printf(&picture->out, "</svg>\n");
    return ok && tkl_export_send(picture->export, &picture->out, err);
}

bool tkl_write_flame_graph(struct tkl_export *export, struct tkl_error *err)
{
    struct picture picture = {export};
    bool ok = tkl_flame_tree(export, &picture.tree, err) && draw(&picture, err);
    tkl_buffer_deinit(&picture.out);
    tkl_buffer_deinit(&picture.plain);
    tkl_call_tree_deinit(&picture.tree);
    return ok;
}
