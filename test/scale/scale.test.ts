// Time and memory as jobs grow. Each runs in a process of its own, and time is CPU time, so a busy machine does no harm.
import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { scratchFolder } from '../support/folders.ts'

/** The lines of JSON that a script of this folder prints. */
async function run(script: string, ...parameters) {
  const { stdout } = await promisify(execFile)(process.execPath, [join(import.meta.dirname, script), ...parameters])
  return stdout
    .trim()
    .split('\n')
    .map(line => JSON.parse(line))
}

test.each(['rows', 'batches'])('ten times the %s stream in ten times the time, and the same memory', async way => {
  const path = join(scratchFolder(), 'orders.parquet')
  const [small] = await run('stream.mjs', way, 3_000_000, path)
  const [large] = await run('stream.mjs', way, 30_000_000, path)
  console.table({ '3M': small, '30M': large })
  expect(large.seconds).toBeLessThan(13 * small.seconds)
  expect(large.megabytes).toBeLessThan(Math.min(400, 1.5 * small.megabytes))
})

/** Below this many seconds, a step's time is mostly the collector's and the compiler's. */
const NOISE = 0.1

test.each([
  [50_000, 'columns'],
  [10_000, 'fields'],
  [20_000, 'rowGroups'],
  [100_000, 'pages'],
  [10_000, 'files'],
  [1_000_000, 'values'],
])('nothing is quadratic up to %i %s', async (size, dimension) => {
  const small = new Map(await run('growth.mjs', dimension, size / 10, scratchFolder()))
  const large = await run('growth.mjs', dimension, size, scratchFolder())
  console.table(Object.fromEntries(large.map(([step, seconds]) => [step, { tenth: small.get(step), seconds }])))
  expect(large.filter(([step, seconds]) => seconds > 20 * Math.max(small.get(step), NOISE))).toEqual([])
})

test('a file of more than 4 GiB is written, read whole, and searched past that mark', async () => {
  const [figures] = await run('huge.mjs', join(scratchFolder(), 'huge.parquet'))
  console.table(figures)
  expect(figures.bytes).toBeGreaterThan(2 ** 32)
  expect(figures.megabytes).toBeLessThan(400)
})
