// Stands in for ETW, which in Wine is stubs. Linked into a program, it takes the place of the
// imports and writes a line for each call to standard output; cli/etw_capture.py reads those.
// ETW_RECORDER may be `idle`, for no session at first, or name a call that is to fail.
#pragma once

#define RECORDER_HANDLE 0x7157

enum recorder_change {
    RECORDER_DISABLE,
    RECORDER_ENABLE,
    RECORDER_CAPTURE_STATE
};

// Calls the provider's callback, as a session does.
void recorder_notify(enum recorder_change change);
void recorder_say(const char *text);

// In samples.c.
void write_corpus_samples(void);
