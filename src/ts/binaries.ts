// Finds the addon and the keeper. Nothing here runs on import, so importing the package never throws.
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { cpus } from 'node:os';
import { dirname, join } from 'node:path';
import type { Files } from './core/copies.js';
import { ContainedError } from './core/errors.js';
import { findPackage, runsOnNode } from './core/package-folder.js';
import { makeRunnable } from './core/private-copy.js';

const PLATFORMS = ['linux', 'darwin', 'win32'];
const PREBUILT_ARCHITECTURES = ['x64', 'arm64'];
export const KEEPER = process.platform === 'win32' ? 'spawn-contained-keeper.exe' : 'spawn-contained-keeper';
export const RELAY = 'spawn-contained-relay.cjs';
const BUILD_FROM_SOURCE = 'build it from source as docs/installing.md in the package describes';

export const APP_CONTROL_ADVICE: string =
  "Smart App Control, or an organisation's App Control policy, blocks binaries that are not signed, so reinstalling will " +
  'not help. Sign both binaries, or have the policy allow them: see docs/installing.md in the package.';

/** As in src/native/core/version.h. */
export const VERSION: number = 9;

/** The addon's name in a folder with the `wrapperFiles()`. */
export const COPIED_ADDON = 'spawn-contained.node';

let addon: { version?: number } | undefined;
let installedAddon: string | undefined;
let keeper: { path: string; isCopy: boolean } | undefined;
let copies: (() => string) | undefined;

/** For `spawn-contained/embedded`: takes the binaries from a folder with the `wrapperFiles()`, and not from the package. */
export function useCopies(folder: () => string): void {
  copies = folder;
}

/** For the relay, which may have been copied into `folder` with the rest. */
export function preferCopies(folder: string): void {
  if (existsSync(join(folder, COPIED_ADDON))) useCopies(() => folder);
}

function findAddon(): string {
  const { platform } = process;
  if (!PLATFORMS.includes(platform)) {
    throw new ContainedError(
      'ERR_CONTAINED_UNSUPPORTED_PLATFORM',
      `spawn-contained cannot contain processes on ${platform}. It supports Linux, macOS and Windows; ` +
        'use child_process elsewhere.',
    );
  }
  if (copies) return join(copies(), COPIED_ADDON);
  installedAddon ??= findAddonIn(findPackage().folder);
  return installedAddon;
}

function findAddonIn(folder: string): string {
  const { platform, arch } = process;
  try {
    return createRequire(join(folder, 'package.json'))('node-gyp-build').path(folder);
  } catch (cause) {
    const problem = `spawn-contained has no addon for ${platform}-${arch} in ${folder}.`;
    throw PREBUILT_ARCHITECTURES.includes(arch)
      ? new ContainedError(
          'ERR_CONTAINED_BINARY_MISSING',
          `${problem} Reinstall the package and keep its prebuilds folder, or in a checkout run "npm run build".`,
          { cause },
        )
      : new ContainedError(
          'ERR_CONTAINED_UNSUPPORTED_PLATFORM',
          `${problem} None is prebuilt for this processor: ${BUILD_FROM_SOURCE}.`,
          { cause },
        );
  }
}

/** The real path of a binary. Electron shows files inside an asar archive to Node, but the OS cannot run them. */
function onDisk(file: string): string {
  const unpacked = file.replace(/^(.*\.asar)(?=[\\/])/, '$1.unpacked');
  if (existsSync(unpacked)) return unpacked;
  throw new ContainedError(
    'ERR_CONTAINED_BINARY_MISSING',
    unpacked === file
      ? `${file} is missing. Reinstall spawn-contained, and keep every file in its prebuilds folder.`
      : `${file} cannot run from inside an asar archive. Have the packager unpack ` +
          '"**/node_modules/spawn-contained/prebuilds/**" (asarUnpack in electron-builder, asar.unpack in Forge).',
  );
}

export function replacedPackage(options?: ErrorOptions): ContainedError {
  const message = 'Another version of spawn-contained was installed after it was loaded. Restart this program.';
  return new ContainedError('ERR_CONTAINED_BINARY_UNUSABLE', message, options);
}

function remedy(loadFailure: string): string {
  if (/app(lication)? control policy/i.test(loadFailure)) return APP_CONTROL_ADVICE;
  if (loadFailure.includes('not valid for use in process')) {
    const cause = 'This program has library validation, so macOS loads only addons that its own maker has signed.';
    return copies
      ? `${cause} Those that spawn-contained/embedded unpacks are not. Ship the package beside the bundle and sign its ` +
          'binaries with the app, or give the app the entitlement com.apple.security.cs.disable-library-validation.'
      : `${cause} If it is your app, sign the addon with it. If it is a runtime such as Claude Desktop's, run on an ` +
          'installed Node instead, or have the wrapper start the server: see docs/installing.md in the package.';
  }
  const musl = process.platform === 'linux' ? ' On a musl system other than Alpine, set LIBC=musl.' : '';
  return `Check that this runtime allows native addons, then reinstall spawn-contained or ${BUILD_FROM_SOURCE}.${musl}`;
}

function requireAddon(file: string): { version?: number } {
  try {
    return createRequire(file)(file);
  } catch (cause) {
    const { message } = cause as Error;
    throw new ContainedError(
      'ERR_CONTAINED_BINARY_UNUSABLE',
      `Could not load ${file}: ${message}. ${remedy(message)}`,
      {
        cause,
      },
    );
  }
}

export function loadAddon(): unknown {
  addon ??= requireAddon(onDisk(findAddon()));
  if (addon.version === VERSION) return addon;
  if (copies || !findPackage().isBesideBundle) throw replacedPackage();
  throw new ContainedError(
    'ERR_CONTAINED_BINARY_UNUSABLE',
    `${findPackage().folder} is another version than the one in this bundle. Install that one, or bundle again.`,
  );
}

/** The absolute path of the executable that is both keeper and wrapper. */
export function keeperPath(): string {
  // A cleaner of caches may remove a copy under a long-lived harness.
  if (!keeper || (keeper.isCopy && !existsSync(keeper.path))) {
    const installed = onDisk(join(dirname(findAddon()), KEEPER));
    const path = makeRunnable(installed);
    keeper = { path, isCopy: path !== installed || copies !== undefined };
  }
  return keeper.path;
}

/** An empty string if it is missing. The guard and a Windows job still end their processes without it. */
export function keeperPathIfAny(): string {
  try {
    return keeperPath();
  } catch {
    return '';
  }
}

function relayPath(): string {
  return join(copies?.() ?? join(findPackage().folder, 'dist'), RELAY);
}

/** Any other executable than Node's own would run its app rather than our script. */
export function nodeFlags(): string[] {
  return runsOnNode() ? [`--node=${process.execPath}`] : [];
}

/** Tells the wrapper where its relay is. */
export function relayFlags(): string[] {
  return [...nodeFlags(), `--relay=${relayPath()}`];
}

/** An x64 Node on Apple silicon has the x64 keeper, whose descendants would all prefer x86_64 too. */
function keeperForHardware(): string {
  const isTranslated = process.platform === 'darwin' && process.arch === 'x64' && cpus()[0]?.model.includes('Apple');
  const arm = join(dirname(findAddon()), '../darwin-arm64', KEEPER);
  return isTranslated && existsSync(arm) ? arm : keeperPath();
}

/** What a copy of the wrapper needs. The addon is for the relay, which runs on this Node. */
export function wrapperFiles(): Files {
  return [
    [KEEPER, readFileSync(keeperForHardware())],
    [COPIED_ADDON, readFileSync(onDisk(findAddon()))],
    [RELAY, readFileSync(relayPath())],
  ];
}
