{
  "variables": {
    # -Dwerror=1 makes warnings errors. -Dsanitize=address,undefined or -Dsanitize=thread instruments both targets.
    "werror%": 0,
    "sanitize%": "",
    "common_sources": ["src/native/common/containment.cc", "src/native/common/marker.cc"],
  },
  "target_defaults": {
    "include_dirs": ["src/native"],
    "cflags_cc!": ["-fno-exceptions", "-fno-rtti", "-std=gnu++20"],
    "cflags_cc": ["-std=gnu++17", "-fexceptions"],
    "cflags": ["-Wall", "-Wextra", "-fvisibility=hidden", "-ffunction-sections", "-fdata-sections"],
    "conditions": [
      ["werror==1", {"cflags": ["-Werror"]}],
      ["sanitize!=''", {
        "cflags": ["-fsanitize=<(sanitize)", "-fno-sanitize-recover=all", "-g"],
        "ldflags": ["-fsanitize=<(sanitize)"],
      }],
    ],
  },
  "targets": [
    {
      "target_name": "spawn_contained",
      "include_dirs": ["<!(node -p \"require('node-addon-api').include_dir\")"],
      "defines": [
        "NAPI_VERSION=8",
        "NAPI_CPP_EXCEPTIONS",
        "NODE_ADDON_API_CPP_EXCEPTIONS_ALL",
        "NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS",
      ],
      "sources": [
        "<@(common_sources)",
        "src/native/addon/addon.cc",
        "src/native/addon/guard.cc",
        "src/native/addon/processes.cc",
      ],
    },
    {
      "target_name": "spawn-contained-keeper",
      "type": "executable",
      "win_delay_load_hook": "false",
      "sources": ["<@(common_sources)"],
    },
  ],
}
