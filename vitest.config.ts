import { defineConfig } from 'vitest/config';

export default defineConfig({
  ssr: { resolve: { conditions: ['offshoot-source'] } },
  test: {
    include: ['{apps,libs}/*/test/**/*.test.ts', 'test/**/*.test.ts'],
    globalSetup: 'test/support/globalSetup.ts',
    // Deadlines only catch a hang: no test measures speed.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
