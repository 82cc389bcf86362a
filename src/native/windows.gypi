# Both targets on Windows. scripts/prebuilds/windows.js reads the variables too.
# gyp takes paths as relative to this file only in variables whose names end in _files.
{
  "variables": {
    "windows_files": [
      "container/cleanup.cc",
      "keeper/windows/cleanup_thread.cc",
      "keeper/windows/job_tree.cc",
      "keeper/windows/start.cc",
      "os/windows/command_line.cc",
      "os/windows/descendants.cc",
      "os/windows/descriptors.cc",
      "os/windows/environment.cc",
      "os/windows/harness.cc",
      "os/windows/job.cc",
      "os/windows/job_limits.cc",
      "os/windows/job_members.cc",
      "os/windows/orphans.cc",
      "os/windows/peb.cc",
      "os/windows/pipe_probe.cc",
      "os/windows/process.cc",
      "os/windows/resolve.cc",
      "os/windows/shared_output.cc",
      "os/windows/sockets.cc",
      "os/windows/sparing.cc",
      "os/windows/spawn.cc",
      "os/windows/text.cc",
      "os/windows/windows_evidence.cc",
      "os/windows/work.cc",
      "protocol/windows/client.cc",
      "protocol/windows/held_tree.cc",
    ],
    "windows_addon_files": [
      "addon/windows.cc",
      "addon/windows_host.cc",
      "addon/windows_tree.cc",
      "guard/windows.cc",
      "os/windows/pipe.cc",
      "os/windows/peer.cc",
    ],
    "windows_keeper_files": [
      "keeper/watcher.cc",
      "keeper/windows/keeper.cc",
      "wrapper/relaying.cc",
      "wrapper/windows.cc",
      "wrapper/windows_relay.cc",
    ],
    "windows_defines": ["WIN32_LEAN_AND_MEAN", "NOMINMAX", "UNICODE"],
  },
  "conditions": [
    ["OS=='win'", {
      "target_defaults": {
        "defines": ["<@(windows_defines)", "_HAS_EXCEPTIONS=1"],
        "defines!": ["_HAS_EXCEPTIONS=0"],
        "sources": ["<@(windows_files)"],
        "msvs_settings": {"VCCLCompilerTool": {"ExceptionHandling": 1, "AdditionalOptions": ["/utf-8"]}},
        # Node 26 is built with clang, and passes on flags for link-time optimisation that MSVC refuses.
        "configurations": {
          "Release": {
            "msvs_settings": {
              "VCCLCompilerTool": {"AdditionalOptions/": [["exclude", "^-flto"]]},
              "VCLibrarianTool": {"AdditionalOptions/": [["exclude", "^-flto"]]},
              "VCLinkerTool": {"AdditionalOptions/": [["exclude", "^-flto|lldltojobs"]]},
            },
          },
        },
        "target_conditions": [
          ["_target_name=='spawn_contained'", {"sources": ["<@(windows_addon_files)"]}],
          ["_target_name=='spawn-contained-keeper'", {
            "sources": ["<@(windows_keeper_files)"],
            "msvs_settings": {"VCLinkerTool": {"SubSystem": 1}},
          }],
        ],
      },
    }],
  ],
}
