// Birds that keep apart, match their neighbours' heading, and prefer the valleys.
#pragma once

void flock_hatch(void);
void flock_update(void);
// Turns the leaders towards the lowest land.
void flock_migrate(void);
// Returns how many pixels have a bird in them.
int flock_draw(void);
