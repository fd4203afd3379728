import { spawnSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'

const pathOf = relative => fileURLToPath(new URL(relative, import.meta.url))

test('the *.check.ts files compile, and each line that is marked as an error is one', () => {
  const tsc = pathOf('../../node_modules/typescript/bin/tsc')
  const { stdout, stderr, status } = spawnSync(process.execPath, [tsc, '-p', pathOf('.')], { encoding: 'utf8' })
  expect({ output: stdout + stderr, status }).toEqual({ output: '', status: 0 })
})
