import { defineConfig } from 'vitest/config';

export default defineConfig({
  ssr: { resolve: { conditions: ['offshoot-source'] } },
  test: {
    include: ['{apps,libs}/*/test/**/*.test.ts', 'test/**/*.test.ts'],
    globalSetup: 'test/support/globalSetup.ts',
    // The default leaves a core idle, which on two cores is half the machine.
    maxWorkers: '100%',
    // Deadlines only catch a hang: no test measures speed.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
