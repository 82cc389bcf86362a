# Stands in for Node's common.gypi, so that a prebuild does not depend on which Node built it.
# gyp.js defines the variables zig and with_keeper.
{
  "variables": {"node_engine%": "v8"},
  "target_defaults": {
    "default_configuration": "Release",
    "configurations": {"Release": {}},
    "cflags": ["-Os", "-pthread"],
    "ldflags": ["-pthread"],
    "target_conditions": [
      ["_type=='executable' and with_keeper==0", {"type": "none", "sources/": [["exclude", ""]]}],
      # zig links a debug build of its C++ library, and keeps symbols, unless told otherwise.
      ["zig==1", {
        # It would take -Oz itself for -Os.
        "cflags": ["-g0", "-Xclang", "-Oz"],
        "ldflags": ["-Os", "-s", "-Wl,--gc-sections", "<(node_root_dir)/no-demangler.c"],
      }],
      ["zig==1 and OS=='linux'", {"cflags": ["-flto"], "ldflags": ["-flto"]}],
      # The addon's C++ library must neither replace the host's nor be replaced by it.
      ["zig==1 and _type=='loadable_module' and OS=='linux'", {
        "ldflags": ["-Wl,--version-script=<(node_root_dir)/exports.map"],
      }],
      # zig leaves no room after the load commands, and codesign then writes a new one over the code.
      ["zig==1 and OS=='mac'", {"ldflags": ["-Wl,-headerpad,0x1000"]}],
      # Its -s keeps the local symbols of a Mach-O file, which are half of its size.
      ["zig==1 and OS=='mac'", {"ldflags": ["-Wl,-x"]}],
      # gyp reads xcode_settings only on a Mac, so a cross build needs this here.
      ["zig==1 and _type=='loadable_module' and OS=='mac'", {
        "cflags": ["-fPIC"],
        "ldflags": ["-Wl,-undefined,dynamic_lookup"],
      }],
    ],
  },
}
