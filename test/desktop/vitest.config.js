import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/desktop/*.test.js'],
    globalSetup: 'test/desktop/install.js',
    testTimeout: 240_000,
    expect: { requireAssertions: true },
  },
});
