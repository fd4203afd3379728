// A short pass over every target. `npm run fuzz` goes on for as long as asked.
import { expect, test } from 'vitest'
import { readKernels } from '../../src/kernels/read.ts'
import { judge } from './oracles.ts'
import { sampleFiles } from './samples.ts'
import { runCase, TARGETS } from './targets.ts'

const samples = await sampleFiles(6)
const firstSeed = Number(process.env.SEED ?? 1)

test.each(Object.keys(TARGETS))('damage to %s gives a sound result or a ParquetError', async target => {
  for (let seed = firstSeed; seed < firstSeed + 8; seed++) {
    await expect(runCase(target, seed, samples), `seed ${seed}`).resolves.toBeTypeOf('boolean')
  }
})

test.each([
  [/what was in memory/, arena => arena.heap.copy(arena.load(Uint8Array.of(1)), 2)],
  [/beyond the slack/, arena => void arena.heap.view(arena.allocate(8), 73).fill(7)],
  [/a region of/, arena => arena.allocate(2 ** 30)],
  [/not a function/, arena => arena.missing()],
])('the oracles notice a fault: %s', async (message, job) => {
  await expect(judge(outcome => outcome.attempt(() => readKernels.run(job)))).rejects.toThrow(message)
})
