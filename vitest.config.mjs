import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    testTimeout: 60_000,
    projects: [
      { extends: true, test: { name: 'simd', include: ['test/**/*.test.ts'], setupFiles: ['test/support/seed.ts'] } },
      {
        extends: true,
        test: {
          name: 'no-wasm',
          include: ['test/{kernels,codec,encoding}/**/*.test.ts'],
          setupFiles: ['test/support/seed.ts', 'test/support/forbid-wasm.ts'],
        },
      },
    ],
  },
})
