import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/darwin/*.test.js'],
    maxConcurrency: 2,
    testTimeout: 1_800_000,
    hookTimeout: 600_000,
    expect: { requireAssertions: true },
  },
});
