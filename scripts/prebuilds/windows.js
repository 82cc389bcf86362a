// Cross-builds for Windows with zig. gyp cannot do that, so this reads its variables and calls the compiler itself.
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import napiHeaders from 'node-api-headers';
import { output, root, run } from '../toolchain.js';

const GYPI = 'src/native/windows.gypi';
const TRIPLES = { x64: 'x86_64-windows-gnu', arm64: 'aarch64-windows-gnu' };

/** A gyp file is a Python literal. */
function readGyp(file) {
  const toJson = 'import ast, json, sys; print(json.dumps(ast.literal_eval(open(sys.argv[1]).read())))';
  return JSON.parse(output('python3', ['-c', toJson, file]));
}

/**
 * The sources of each target: what binding.gyp gives every OS, and what the gypi adds. One set of flags serves both,
 * so that zig compiles their shared files once.
 */
function readTargets() {
  const { target_defaults, targets } = readGyp('binding.gyp');
  const { variables } = readGyp(GYPI);
  const addon = targets.find(({ target_name }) => target_name === 'spawn_contained');
  const inGypi = (files) => files.map((file) => join(dirname(GYPI), file));
  const shared = [...target_defaults.sources, ...inGypi(variables.windows_files)];
  // The second finds an #include that is missing, which MSVC's library might not make up for.
  const own = ['NAPI_EXTERN=', '_LIBCPP_REMOVE_TRANSITIVE_INCLUDES'];
  const defines = [...variables.windows_defines, ...addon.defines, ...own].map((define) => `-D${define}`);
  const headers = ['node_modules/node-api-headers/include', 'node_modules/node-addon-api'];
  return {
    addon: [...shared, ...addon.sources, ...inGypi(variables.windows_addon_files)],
    keeper: [...shared, ...inGypi(variables.windows_keeper_files)],
    flags: ['-std=c++17', '-Isrc/native', ...defines, ...headers.flatMap((folder) => ['-isystem', folder])],
  };
}

/**
 * An import table would name node.exe, and zig has no delay loading to get round that. So each Node-API function is
 * defined here, as a jump through a pointer that is looked up in the host, whatever its name, when the addon loads.
 */
function hostThunks(arch) {
  const { js_native_api_symbols, node_api_symbols } = napiHeaders.symbols.v8;
  const names = [...js_native_api_symbols, ...node_api_symbols];
  const jump = (slot) =>
    arch === 'x64' ? `jmp *${slot}(%rip)` : `adrp x16, ${slot}\\n ldr x16, [x16, :lo12:${slot}]\\n br x16`;
  return `#include <windows.h>
FARPROC host_functions[${names.length}];
static const char* const names[] = {${names.map((name) => `"${name}"`).join(', ')}};
__attribute__((constructor)) static void find_host_functions(void) {
  HMODULE host = GetModuleHandleW(NULL);
  if (!GetProcAddress(host, "napi_create_function")) host = GetModuleHandleW(L"libnode.dll");
  for (int i = 0; i < ${names.length}; ++i) host_functions[i] = GetProcAddress(host, names[i]);
}
${names.map((name, i) => `__asm__(".text\\n.p2align 2\\n.globl ${name}\\n${name}: ${jump(`host_functions+${i * 8}`)}");`).join('\n')}
`;
}

/** Writes spawn-contained.node and spawn-contained-keeper.exe to `outDir`. */
export async function buildWindows({ arch, outDir, zig }) {
  const { addon, keeper, flags } = readTargets();
  // A steady path, so that zig's cache compiles only what has changed.
  const work = join(root, 'node_modules', '.cache', 'spawn-contained', `win32-${arch}`);
  mkdirSync(work, { recursive: true });
  mkdirSync(outDir, { recursive: true });
  // No -flto: it saves a quarter of the size, but no exception is caught any more.
  const common = ['-target', TRIPLES[arch], '-Os', '-Xclang', '-Oz', '-s', '-Wall', '-Wextra', '-Werror'];
  const compileC = (file) => {
    const object = join(work, `${basename(file)}.obj`);
    run(zig, ['cc', ...common, '-c', file, '-o', object]);
    return object;
  };
  const noDemangler = compileC('scripts/prebuilds/no-demangler.c');
  const link = (name, files, extra = []) => {
    run(zig, ['c++', ...common, ...flags, ...files, noDemangler, ...extra, '-o', join(work, name)]);
    copyFileSync(join(work, name), join(outDir, name));
  };

  const thunks = join(work, 'host-thunks.c');
  writeFileSync(thunks, hostThunks(arch));
  link('spawn-contained.node', addon, ['-shared', compileC(thunks)]);
  link('spawn-contained-keeper.exe', keeper);
}
