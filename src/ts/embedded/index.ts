// Importing this puts the binaries inside a bundle. They are unpacked on first use.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { brotliDecompressSync } from 'node:zlib';
import { COPIED_ADDON, KEEPER, RELAY, useCopies } from '../binaries.js';
import type { Files } from '../core/copies.js';
import { ContainedError } from '../core/errors.js';
import { copyPrivately, WHERE_TO_COPY } from '../core/private-copy.js';
import { type Archive, binaries, relay } from './payload.js';

function extract({ sizes, packed }: Archive): Files {
  const bytes = brotliDecompressSync(Buffer.from(packed, 'base64'));
  let end = 0;
  return Object.entries(sizes).map(([name, size]) => {
    end += size;
    return [name, bytes.subarray(end - size, end)];
  });
}

function chooseFiles(): Files {
  const target = `${process.platform}-${process.arch}`;
  const offered = Object.fromEntries(binaries[target] ? extract(binaries[target]) : []);
  // As node-gyp-build chooses.
  const libc = process.env.LIBC || (existsSync('/etc/alpine-release') ? 'musl' : 'glibc');
  const addon = offered[`spawn-contained.${libc}.node`] ?? offered['spawn-contained.node'] ?? offered['local.node'];
  const keeper = offered[KEEPER];
  if (addon && keeper) return [[KEEPER, keeper], [COPIED_ADDON, addon], ...extract(relay)];
  throw new ContainedError(
    'ERR_CONTAINED_UNSUPPORTED_PLATFORM',
    `This program carries the binaries of spawn-contained for ${Object.keys(binaries).join(', ')}, and none that fit ` +
      `this ${target}. Bundle it from a package that has them: see docs/installing.md in the package.`,
  );
}

function unpack(): string {
  const files = chooseFiles();
  try {
    return copyPrivately(files);
  } catch (cause) {
    const message = `The binaries of spawn-contained could not be unpacked (${(cause as Error).message}): ${WHERE_TO_COPY}.`;
    throw new ContainedError('ERR_CONTAINED_BINARY_UNUSABLE', message, { cause });
  }
}

let folder: string | undefined;

useCopies(() => {
  const isThere = (name: string): boolean => folder !== undefined && existsSync(join(folder, name));
  if (!folder || ![KEEPER, COPIED_ADDON, RELAY].every(isThere)) folder = unpack();
  return folder;
});
