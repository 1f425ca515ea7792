#include "flock.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <tickline/probe.h>

#include "fault.h"
#include "jobs.h"
#include "terrain.h"

#define BIRDS 10000
#define LEADERS 100 // few enough for one job
#define SIGHT 4     // also the side of a cell of the grid
#define GRID_SIZE (WORLD_SIZE / SIGHT)
#define CELLS (GRID_SIZE * GRID_SIZE)
#define SPEED 0.4f
#define SCREEN_SIZE 1024

struct bird {
    float x, y, dx, dy;
};

static struct bird birds[BIRDS], by_cell[BIRDS];
static int cell_starts[CELLS + 1];
static int valley_x, valley_y;
static unsigned char screen[SCREEN_SIZE][SCREEN_SIZE];

static float random_below(float limit)
{
    return limit * (float)(rand() % 4096) / 4096;
}

void flock_hatch(void)
{
    for (int i = 0; i < BIRDS; i++) {
        float heading = random_below(6.2831853f), x = random_below(WORLD_SIZE);
        birds[i] = (struct bird){x, random_below(WORLD_SIZE), cosf(heading), sinf(heading)};
    }
}

static int cell_near(const struct bird *bird, int across, int down)
{
    int column = ((int)bird->x / SIGHT + across + GRID_SIZE) % GRID_SIZE;
    int row = ((int)bird->y / SIGHT + down + GRID_SIZE) % GRID_SIZE;
    return row * GRID_SIZE + column;
}

// Returns how many are in the fullest.
static int sort_into_cells(void)
{
    memset(cell_starts, 0, sizeof cell_starts);
    int crowd = 0;
    for (int i = 0; i < BIRDS; i++) {
        int count = ++cell_starts[cell_near(&birds[i], 0, 0)];
        crowd = count > crowd ? count : crowd;
    }
    for (int cell = 1; cell <= CELLS; cell++)
        cell_starts[cell] += cell_starts[cell - 1];
    for (int i = 0; i < BIRDS; i++)
        by_cell[--cell_starts[cell_near(&birds[i], 0, 0)]] = birds[i];
    return crowd;
}

static void build_grid(void)
{
    TKL_ZONE("Build grid");
    int crowd = sort_into_cells();
    while (fault_lasts(FAULT_SLOWER))
        sort_into_cells();
    TKL_COUNTER("Birds in the fullest cell", crowd);
}

static void steer(int first, int end)
{
    TKL_ZONE("Steer");
    for (int i = first; i < end; i++) {
        struct bird bird = by_cell[i];
        for (int around = 0; around < 9; around++) {
            int cell = cell_near(&bird, around % 3 - 1, around / 3 - 1);
            for (int j = cell_starts[cell]; j < cell_starts[cell + 1]; j++) {
                float x = bird.x - by_cell[j].x, y = bird.y - by_cell[j].y;
                float square = x * x + y * y;
                if (square > SIGHT * SIGHT)
                    continue;
                bird.dx += 0.02f * by_cell[j].dx + 0.05f * x / (square + 0.1f);
                bird.dy += 0.02f * by_cell[j].dy + 0.05f * y / (square + 0.1f);
            }
        }
        birds[i] = bird;
    }
}

static void fly(int first, int end)
{
    TKL_ZONE("Fly");
    for (struct bird *bird = birds + first; bird < birds + end; bird++) {
        int x = (int)bird->x, y = (int)bird->y;
        bird->dx += terrain_height(x, y) - terrain_height(x + 1, y);
        bird->dy += terrain_height(x, y) - terrain_height(x, y + 1);
        float scale = SPEED / (hypotf(bird->dx, bird->dy) + 1e-6f);
        bird->dx *= scale;
        bird->dy *= scale;
        bird->x = fmodf(bird->x + bird->dx + WORLD_SIZE, WORLD_SIZE);
        bird->y = fmodf(bird->y + bird->dy + WORLD_SIZE, WORLD_SIZE);
    }
}

void flock_update(void)
{
    TKL_ZONE("Update flock");
    build_grid();
    jobs_run(steer, BIRDS);
    jobs_run(fly, BIRDS);
}

static void find_valley(int first, int end)
{
    TKL_ZONE("Find valley");
    do {
        for (int y = first; y < end; y++)
            for (int x = 0; x < WORLD_SIZE; x++)
                if (terrain_height(x, y) < terrain_height(valley_x, valley_y)) {
                    valley_x = x;
                    valley_y = y;
                }
    } while (fault_lasts(FAULT_CHAIN));
}

static void plan_routes(int first, int end)
{
    TKL_ZONE("Plan routes");
    jobs_delegate(find_valley, WORLD_SIZE);
    for (struct bird *bird = birds + first; bird < birds + end; bird++) {
        bird->dx = (float)valley_x - bird->x;
        bird->dy = (float)valley_y - bird->y;
    }
}

void flock_migrate(void)
{
    TKL_ZONE("Migrate");
    jobs_delegate(plan_routes, LEADERS);
}

static void fade_trails(int first, int end)
{
    TKL_ZONE("Fade trails");
    for (int y = first; y < end; y++)
        for (int x = 0; x < SCREEN_SIZE; x++)
            screen[y][x] = (unsigned char)(screen[y][x] * 7 / 8);
}

static int plot_birds(void)
{
    TKL_ZONE("Plot birds");
    const float zoom = (float)SCREEN_SIZE / WORLD_SIZE;
    int lit = 0;
    for (const struct bird *bird = birds; bird < birds + BIRDS; bird++) {
        unsigned char *pixel = &screen[(int)(bird->y * zoom)][(int)(bird->x * zoom)];
        lit += *pixel != 255;
        *pixel = 255;
    }
    return lit;
}

int flock_draw(void)
{
    TKL_ZONE("Draw");
    jobs_run(fade_trails, SCREEN_SIZE);
    int lit = plot_birds();
    while (fault_lasts(FAULT_CALLS))
        plot_birds();
    return lit;
}
