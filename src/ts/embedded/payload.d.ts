// scripts/embed.js writes this module. Each file is compressed with Brotli, and then in base64.

export const relay: string;

/** By `<platform>-<arch>`, and then by their names in prebuilds/. */
export const binaries: Record<string, Record<string, string>>;
