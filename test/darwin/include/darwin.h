// What Apple's SDK adds to headers that Linux has too. Every file of the model's build starts with this one.
// These headers declare only what is used. The cross-build checks the same sources against the SDK's own.
#pragma once

#define FREAD 1
#define FWRITE 2
#define POSIX_SPAWN_SETEXEC 0x0040
#define POSIX_SPAWN_CLOEXEC_DEFAULT 0x4000
