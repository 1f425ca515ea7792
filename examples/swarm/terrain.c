#include "terrain.h"

#include <math.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include <tickline/probe.h>

#include "fault.h"

typedef float heights[WORLD_SIZE][WORLD_SIZE];

static pthread_t loader;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t requested = PTHREAD_COND_INITIALIZER;
static int wanted_level, loaded_level;
static bool stopping;
static heights loaded, in_use;

static void raise_hills(heights land, int level)
{
    TKL_ZONE("Raise hills");
    const float turn = 6.2831853f / WORLD_SIZE;
    for (int y = 0; y < WORLD_SIZE; y++) {
        for (int x = 0; x < WORLD_SIZE; x++) {
            float height = 0.5f;
            for (int wave = 1; wave <= 16; wave *= 2)
                height += sinf(turn * (float)(x * wave + level * 37)) *
                          cosf(turn * (float)(y * wave + level * 91)) / (float)(4 * wave);
            land[y][x] = height;
        }
    }
}

// Soil slides down any slope that is too steep for it.
static void erode(heights land, int passes)
{
    TKL_ZONE("Erode");
    for (int pass = 0; pass < passes || fault_lasts(FAULT_LOCK); pass++) {
        for (int y = 0; y < WORLD_SIZE; y++) {
            for (int x = 0; x < WORLD_SIZE; x++) {
                float *next =
                    pass % 2 ? &land[(y + 1) % WORLD_SIZE][x] : &land[y][(x + 1) % WORLD_SIZE];
                float slope = land[y][x] - *next;
                float slide = fabsf(slope) > 0.01f ? slope / 4 : 0;
                land[y][x] -= slide;
                *next += slide;
            }
        }
    }
}

static void load(int level)
{
    static heights land;
    char name[32];
    int length = snprintf(name, sizeof name, "Load level %d", level);
    TKL_BEGIN_TEXT(name, length);
    raise_hills(land, level);
    // The example's hitch: slow work is done under a lock that the game takes in every frame.
    pthread_mutex_lock(&lock);
    erode(land, 150 + 60 * (level % 4));
    memcpy(loaded, land, sizeof land);
    loaded_level = level;
    TKL_SIGNAL(&lock);
    pthread_mutex_unlock(&lock);
    TKL_END();
}

static void *serve(void *unused)
{
    TKL_THREAD_NAME("Loader");
    for (;;) {
        pthread_mutex_lock(&lock);
        while (!stopping && wanted_level == loaded_level)
            pthread_cond_wait(&requested, &lock);
        int level = stopping ? 0 : wanted_level;
        pthread_mutex_unlock(&lock);
        if (!level)
            return unused;
        load(level);
    }
}

void terrain_start(void)
{
    raise_hills(loaded, 0);
    pthread_create(&loader, NULL, serve, NULL);
}

void terrain_stop(void)
{
    pthread_mutex_lock(&lock);
    stopping = true;
    pthread_cond_signal(&requested);
    pthread_mutex_unlock(&lock);
    pthread_join(loader, NULL);
}

void terrain_request(int level)
{
    TKL_INSTANT("Level requested");
    pthread_mutex_lock(&lock);
    wanted_level = level;
    pthread_cond_signal(&requested);
    pthread_mutex_unlock(&lock);
}

void terrain_sync(void)
{
    TKL_ZONE("Sync terrain");
    TKL_WAIT_BEGIN("Terrain lock", &lock);
    pthread_mutex_lock(&lock);
    TKL_WAIT_END();
    memcpy(in_use, loaded, sizeof loaded);
    pthread_mutex_unlock(&lock);
}

float terrain_height(int x, int y)
{
    return in_use[y % WORLD_SIZE][x % WORLD_SIZE];
}
