// scripts/embed.js writes this module.

export interface Archive {
  /** By the names that the files have in the package, and in their order. */
  sizes: Record<string, number>;
  /** The files one after another, compressed with Brotli, in base64. */
  packed: string;
}

export const relay: Archive;

/** By `<platform>-<arch>`. */
export const binaries: Record<string, Archive>;
