import { defineConfig } from 'vitest/config'

const project = (name, test) => ({ extends: true, test: { name, ...test } })

/** These test the package as users install it, and each has a script of its own. */
const installed = name =>
  project(name, { include: [`test/${name}/*.test.ts`], testTimeout: 300_000, hookTimeout: 300_000 })

export default defineConfig({
  test: {
    testTimeout: 60_000,
    projects: [
      project('simd', {
        include: ['test/**/*.test.ts'],
        exclude: ['test/{browser,interop,package,scale}/**'],
        setupFiles: ['test/support/seed.ts'],
      }),
      project('no-wasm', {
        include: ['test/{kernels,codec,encoding}/**/*.test.ts'],
        setupFiles: ['test/support/seed.ts', 'test/support/forbid-wasm.ts'],
      }),
      installed('browser'),
      installed('package'),
      project('interop', {
        include: ['test/interop/*.test.ts'],
        globalSetup: ['test/interop/find-python.ts'],
        testTimeout: 300_000,
      }),
      project('scale', {
        include: ['test/scale/*.test.ts', 'test/faults/every-call.test.ts'],
        env: { EVERY_CALL: '1' },
        testTimeout: 1_800_000,
      }),
    ],
  },
})
