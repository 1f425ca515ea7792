// The land below the birds, which a loader thread makes in the background.
#pragma once

#define WORLD_SIZE 256 // it wraps around

void terrain_start(void);
void terrain_stop(void);

// Asks the loader for another land.
void terrain_request(int level);
// Takes a copy of the newest land for terrain_height to read. Call it between jobs.
void terrain_sync(void);
// From 0 to 1.
float terrain_height(int x, int y);
