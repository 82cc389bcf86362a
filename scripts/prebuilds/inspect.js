// Says what is wrong with one prebuilt binary, reading it with LLVM's tools.
import { createHash } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { output } from '../toolchain.js';
import { GLIBC_FLOOR, MACOS_FLOOR } from './targets.js';

const FORMATS = {
  'linux-x64': 'elf64-x86-64',
  'linux-arm64': 'elf64-littleaarch64',
  'win32-x64': 'COFF-x86-64',
  'win32-arm64': 'COFF-ARM64',
  'darwin-x64': 'Mach-O 64-bit x86-64',
  'darwin-arm64': 'Mach-O arm64',
};
const GLIBC = /^(libc\.so\.6|libm\.so\.6|libdl\.so\.2|libpthread\.so\.0|librt\.so\.1|ld-linux-[\w-]+\.so\.\d)$/;
const MUSL = /^libc\.so$/;
const MACOS = /^\/usr\/lib\/libSystem\.B\.dylib$/;
// No node.exe: the addon must load in a host of any name.
const WINDOWS = /^(kernel32|ntdll|advapi32|shell32|user32|psapi|bcrypt|msvcrt|api-ms-win-[\w-]+)\.dll$/i;
/** For the load commands that codesign and install_name_tool add, as when an app is packaged. */
const LEAST_HEADER_PADDING = 1024;
const ENTRY_POINT = 'napi_register_module_v1';

const readobj = (file, ...flags) => output('llvm-readobj-19', [...flags, file]);
const symbols = (file, ...flags) => output('llvm-nm-19', ['--just-symbol-name', ...flags, file]).split('\n');
const captures = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);
const isNewer = (version, floor) => version.localeCompare(floor, 'en', { numeric: true }) > 0;

function* foreignLibraries(file, allowed) {
  const listed = readobj(file, '--needed-libs').match(/NeededLibraries \[([^\]]*)\]/)[1];
  for (const library of listed.match(/\S+/g) ?? []) {
    if (!allowed?.test(library)) yield `needs ${library}`;
  }
}

function* linuxProblems(file, { isAddon }) {
  if (!isAddon) {
    yield* foreignLibraries(file, undefined);
    if (readobj(file, '--program-headers').includes('PT_INTERP')) yield 'is not linked statically';
    return;
  }
  const isMusl = file.endsWith('.musl.node');
  yield* foreignLibraries(file, isMusl ? MUSL : GLIBC);
  for (const version of new Set(captures(readobj(file, '--version-info'), /GLIBC_([\d.]+)/g))) {
    if (isNewer(version, GLIBC_FLOOR)) yield `needs glibc ${version}`;
  }
  if (!isMusl) {
    // What the oldest glibc lacks is left without a version, and would fail there only when it is called.
    for (const name of symbols(file, '--dynamic', '--undefined-only', '--no-weak')) {
      if (!/^(napi_|node_api_)|@GLIBC_/.test(name)) yield `needs ${name}, which glibc ${GLIBC_FLOOR} lacks`;
    }
  }
  const exported = symbols(file, '--dynamic', '--defined-only');
  if (!exported.includes(ENTRY_POINT)) yield `does not export ${ENTRY_POINT}`;
  const leaked = exported.filter((name) => !/^(napi_|node_api_)/.test(name));
  if (leaked.length > 0) yield `exports ${leaked.length} other symbols, such as ${leaked[0]}`;
}

/** Whether every page has the hash that the signature's code directory gives it, as the kernel checks. */
function signatureHolds(bytes, offset) {
  const signature = bytes.subarray(offset);
  const directory = signature.subarray(signature.readUInt32BE(16));
  if (signature.readUInt32BE(0) !== 0xfade0cc0 || directory.readUInt32BE(0) !== 0xfade0c02) return false;
  const [hashes, pages, codeLimit] = [16, 28, 32].map((field) => directory.readUInt32BE(field));
  const [hashSize, pageSize] = [directory[36], 2 ** directory[39]];
  if (codeLimit !== offset || pages !== Math.ceil(codeLimit / pageSize)) return false;
  return Array.from({ length: pages }, (_, page) => page).every((page) => {
    const code = bytes.subarray(page * pageSize, Math.min((page + 1) * pageSize, codeLimit));
    const recorded = directory.subarray(hashes + page * hashSize, hashes + (page + 1) * hashSize);
    return createHash('sha256').update(code).digest().equals(recorded);
  });
}

function* darwinProblems(file, { isAddon, target }) {
  const commands = output('llvm-objdump-19', ['--macho', '--private-headers', file]);
  for (const library of captures(commands, /cmd LC_LOAD_\w*DYLIB\n.*\n\s*name (\S+)/g)) {
    if (!MACOS.test(library)) yield `needs ${library}`;
  }
  const [minimum] = captures(commands, /minos (\S+)/g);
  if (!minimum || isNewer(minimum, MACOS_FLOOR)) yield `needs macOS ${minimum}`;

  const bytes = readFileSync(file);
  const headersEnd = 32 + bytes.readUInt32LE(20); // mach_header_64, and its sizeofcmds
  const sections = captures(commands, /^\s*offset (\d+)$/gm).map(Number);
  const padding = Math.min(...sections.filter((start) => start > 0)) - headersEnd;
  if (padding < LEAST_HEADER_PADDING) yield `has ${padding} bytes of header padding`;

  // Only Apple silicon refuses code without a signature, but a broken one is refused everywhere.
  const [offset] = captures(commands, /cmd LC_CODE_SIGNATURE\n.*\n\s*dataoff (\d+)/g);
  if (!offset && target === 'darwin-arm64') yield 'is not signed';
  if (offset && !signatureHolds(bytes, Number(offset))) yield 'does not match its signature';

  // For x64, zig 0.15 puts the personality pointers of the DWARF unwind tables 4 bytes off. Most functions have compact
  // tables instead, and one with no catch or cleanup, and so no LSDA, does not use that pointer.
  const frames = output('llvm-objdump-19', ['--macho', '--dwarf=frames', file]);
  const isMisplaced = captures(frames, /Personality Address: (\w+)/g).some(
    (address) => Number(`0x${address}`) % 8 !== 0,
  );
  if (isMisplaced && frames.includes('LSDA Address'))
    yield 'has a function that would crash when an exception reaches it';

  // The addon is linked with undefined symbols allowed, which would hide a source file left out of binding.gyp.
  for (const name of captures(output('llvm-nm-19', ['-mu', file]), /external (\S+) \(dynamically looked up\)/g)) {
    if (!isAddon || !/^_(napi_|node_api_)/.test(name)) yield `leaves ${name} undefined`;
  }
  if (isAddon && !output('llvm-objdump-19', ['--macho', '--exports-trie', file]).includes(`_${ENTRY_POINT}`)) {
    yield `does not export ${ENTRY_POINT}`;
  }
}

function* windowsProblems(file, { isAddon }) {
  yield* foreignLibraries(file, WINDOWS);
  if (isAddon && !readobj(file, '--coff-exports').includes(ENTRY_POINT)) yield `does not export ${ENTRY_POINT}`;
}

const PROBLEMS = { linux: linuxProblems, darwin: darwinProblems, win32: windowsProblems };

/** A phrase for each thing that would keep `file` from running on the oldest systems of `target`. */
export function problemsOf(file, { target, isAddon }) {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats) return ['is missing'];
  const [format] = captures(readobj(file, '--file-headers'), /^Format: (.*)$/gm);
  if (format !== FORMATS[target]) return [`is ${format}, not ${FORMATS[target]}`];

  const [platform] = target.split('-');
  const mode = isAddon || platform === 'win32' ? 0o444 : 0o555;
  const problems = [...PROBLEMS[platform](file, { target, isAddon })];
  return (stats.mode & mode) === mode ? problems : [...problems, `has mode ${(stats.mode & 0o777).toString(8)}`];
}
