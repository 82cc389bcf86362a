{
  "includes": ["src/native/windows.gypi"],
  "variables": {
    # -Dwerror=1 makes warnings errors. -Dsanitize=address,undefined or -Dsanitize=thread instruments both targets.
    "werror%": 0,
    "sanitize%": "",
    "zig%": 0,
  },
  "target_defaults": {
    "include_dirs": ["src/native"],
    "sources": [
      "src/native/container/run.cc",
      "src/native/core/connections.cc",
      "src/native/core/containment.cc",
      "src/native/core/daemon_policy.cc",
      "src/native/core/ended.cc",
      "src/native/core/shutdown.cc",
      "src/native/core/marker.cc",
      "src/native/core/programs.cc",
      "src/native/core/sockets.cc",
      "src/native/core/sparing.cc",
      "src/native/protocol/message.cc",
      "src/native/protocol/watch_order.cc",
    ],
    "cflags_cc!": ["-fno-exceptions", "-fno-rtti", "-std=gnu++20"],
    "cflags_cc": ["-std=gnu++17", "-fexceptions"],
    "cflags": ["-Wall", "-Wextra", "-fvisibility=hidden", "-ffunction-sections", "-fdata-sections"],
    # As a target condition, these are applied after Node's own settings, which turn exceptions off.
    "target_conditions": [
      ["OS=='mac'", {
        "xcode_settings": {
          "CLANG_CXX_LANGUAGE_STANDARD": "gnu++17",
          "GCC_ENABLE_CPP_EXCEPTIONS": "YES",
          "GCC_ENABLE_CPP_RTTI": "YES",
          "GCC_SYMBOLS_PRIVATE_EXTERN": "YES",
          "MACOSX_DEPLOYMENT_TARGET": "11.0",
        },
      }],
    ],
    "conditions": [
      ["OS!='win'", {
        "sources": [
          "src/native/core/tracker.cc",
          "src/native/os/posix/descriptor.cc",
          "src/native/os/posix/drain.cc",
          "src/native/os/posix/followed_tree.cc",
          "src/native/os/posix/harness.cc",
          "src/native/os/posix/nesting.cc",
          "src/native/os/posix/orphans.cc",
          "src/native/os/posix/process_table.cc",
          "src/native/os/posix/non_members.cc",
          "src/native/os/posix/sweep.cc",
          "src/native/os/posix/tracked_tree.cc",
          "src/native/os/posix/work.cc",
          "src/native/protocol/client.cc",
          "src/native/protocol/lifeline.cc",
        ],
      }],
      ["OS=='linux'", {
        "sources": [
          "src/native/os/linux/adopter.cc",
          "src/native/os/linux/effort.cc",
          "src/native/os/linux/events.cc",
          "src/native/os/linux/os.cc",
          "src/native/os/linux/peer.cc",
          "src/native/os/linux/process.cc",
          "src/native/os/linux/procfs.cc",
          "src/native/os/linux/sock_diag.cc",
          "src/native/os/linux/sockets.cc",
          "src/native/os/linux/stat.cc",
          "src/native/os/linux/streams.cc",
        ],
        "ldflags": ["-Wl,--gc-sections"],
      }],
      ["OS=='mac'", {
        "sources": [
          "src/native/os/darwin/events.cc",
          "src/native/os/darwin/os.cc",
          "src/native/os/darwin/peer.cc",
          "src/native/os/darwin/procargs.cc",
          "src/native/os/darwin/process.cc",
          "src/native/os/darwin/sockets.cc",
        ],
      }],
      ["werror==1", {
        "cflags": ["-Werror"],
        "msvs_settings": {"VCCLCompilerTool": {"WarnAsError": "true"}},
        "xcode_settings": {"GCC_TREAT_WARNINGS_AS_ERRORS": "YES"},
      }],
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
        "src/native/addon/addon.cc",
        "src/native/addon/commands.cc",
        "src/native/addon/guard.cc",
        "src/native/addon/processes.cc",
        "src/native/addon/reports.cc",
        "src/native/guard/guard.cc",
      ],
      "conditions": [
        ["OS!='win'", {
          "sources": [
            "src/native/addon/keepers.cc",
            "src/native/addon/posix.cc",
            "src/native/guard/posix.cc",
            "src/native/os/posix/replace.cc",
          ],
        }],
        ["OS=='linux'", {"libraries": ["-ldl"]}],
      ],
    },
    {
      "target_name": "spawn-contained-keeper",
      "type": "executable",
      "win_delay_load_hook": "false",
      "conditions": [
        ["OS!='win'", {
          "sources": [
            "src/native/container/cleanup.cc",
            "src/native/keeper/resources.cc",
            "src/native/keeper/closing.cc",
            "src/native/keeper/subprocess.cc",
            "src/native/keeper/exec.cc",
            "src/native/keeper/backend.cc",
            "src/native/keeper/cleanup_process.cc",
            "src/native/keeper/keeper.cc",
            "src/native/keeper/limiter.cc",
            "src/native/keeper/root.cc",
            "src/native/keeper/tracker_backend.cc",
            "src/native/keeper/watcher.cc",
            "src/native/os/posix/jobs.cc",
            "src/native/wrapper/posix.cc",
            "src/native/wrapper/main.cc",
            "src/native/wrapper/posix_relay.cc",
            "src/native/wrapper/relaying.cc",
          ],
        }],
        ["OS=='linux'", {
          "sources": [
            "src/native/keeper/linux/cgroup.cc",
            "src/native/keeper/linux/descendants.cc",
            "src/native/keeper/linux/backend.cc",
            "src/native/keeper/linux/pid_namespace.cc",
            "src/native/keeper/linux/scope.cc",
            "src/native/os/linux/memory.cc",
          ],
        }],
        # Static, so that it starts fast and no LD_PRELOAD or LD_LIBRARY_PATH meant for the command can affect it.
        ["OS=='linux' and sanitize==''", {"ldflags": ["-static"], "ldflags!": ["-rdynamic"]}],
        # Each separate mapping is made, copied for the root and torn down on every spawn. zig's linker adds none.
        ["OS=='linux' and zig==0", {"ldflags": ["-Wl,-z,noseparate-code"]}],
        ["OS=='mac'", {"sources": ["src/native/keeper/darwin/backend.cc", "src/native/os/darwin/execute.cc"]}],
      ],
    },
  ],
}
