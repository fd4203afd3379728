// What only another process can show. It runs the built package, which `npm test` bundles first.
import * as fs from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { openDataset, writeDataset } from '../../src/dataset/index.ts'
import { scratchFolder } from '../support/folders.ts'
import { contentsOf, fileOf, Item, items, runProgram } from './support.ts'

const IMPORTS = `
  import { getEventListeners } from 'node:events'
  import { setTimeout as sleep } from 'node:timers/promises'
  import { createWriter, open, sort, write } from 'parquetry'
  import { readCsv } from 'parquetry/csv'
  import { openDataset, writeDataset } from 'parquetry/dataset'
`
const input = await fileOf(items(6000))
const old = items(10, 9)

async function folderWithOldData() {
  const folder = scratchFolder()
  fs.writeFileSync(join(folder, 'in.parquet'), input)
  fs.writeFileSync(join(folder, 'out.parquet'), 'old')
  await writeDataset(join(folder, 'out'), old, { schema: Item, partitionBy: ['key'] })
  return folder
}

test('with no room left, every kind of write says so and leaves the folder as it was', async () => {
  const folder = await folderWithOldData()
  const before = contentsOf(folder)
  const program = `${IMPORTS}
    const scan = (await open('in.parquet')).scan()
    const writer = await createWriter('out.parquet', { schema: scan.schema, rowGroupRows: 500 })
    const outcomes = await Promise.allSettled([
      write('out.parquet', scan, { threads: 2, rowGroupRows: 500 }),
      writer.write(scan),
      sort(scan, ['name'], { sortMemoryBytes: 2 ** 16, tempFolder: '.' }).toArray(),
      writeDataset('out', scan, { partitionBy: ['key'], mode: 'overwrite' }),
      writeDataset('new/deep', scan, { sortBy: ['name'], sortMemoryBytes: 2 ** 16, tempFolder: '.' }),
    ])
    console.log(outcomes.map(({ reason }) => reason.code + ' ' + reason.cause.code).join())`
  const { stdout, stderr } = await runProgram(folder, program, 'ulimit -f 16')
  expect([stdout.trim(), stderr]).toEqual([Array(5).fill('io EFBIG').join(), ''])
  expect(contentsOf(folder)).toEqual(before)
})

test('a kill during an overwrite leaves the old dataset, which can be overwritten later', async () => {
  const folder = await folderWithOldData()
  const program = `${IMPORTS}
    async function* batches() {
      yield* scan.batches()
      process.kill(process.pid, 'SIGKILL')
    }
    const scan = (await open('in.parquet')).scan()
    const options = { schema: scan.schema, mode: 'overwrite', partitionBy: ['key'], sortMemoryBytes: 2 ** 16, tempFolder: '.' }
    await writeDataset('out', batches(), options)`
  await expect(runProgram(folder, program)).rejects.toMatchObject({ signal: 'SIGKILL' })
  const ids = async () => (await (await openDataset(join(folder, 'out'))).scan().toArray()).map(row => row.id).sort()
  expect(await ids()).toEqual(old.map(row => row.id))
  expect(fs.readdirSync(folder).sort()).toEqual(['in.parquet', 'out', 'out.parquet'])
  await writeDataset(join(folder, 'out'), items(2), { schema: Item, partitionBy: ['key'], mode: 'overwrite' })
  expect(await ids()).toEqual([0, 1])
})

test('what is dropped without being ended lets go of its signal and its files, and the process ends', async () => {
  const folder = await folderWithOldData()
  fs.writeFileSync(join(folder, 'in.csv'), `a,b\n${'1,2\n'.repeat(1000)}`)
  const before = contentsOf(folder)
  const program = `${IMPORTS}
    const [file, dataset] = [await open('in.parquet'), await openDataset('out')]
    const beginnings = {
      rows: signal => file.scan({ signal })[Symbol.asyncIterator]().next(),
      filter: signal => file.scan({ signal, where: { key: 'k1' } }).batches().next(),
      threads: signal => file.scan({ signal, threads: 2 }).batches().next(),
      dataset: signal => dataset.scan({ signal }).batches().next(),
      sort: signal => sort(file.scan(), ['name'], { signal, sortMemoryBytes: 2 ** 18, tempFolder: '.' }).batches().next(),
      csv: signal => readCsv('in.csv', { signal }).batches().next(),
    }
    await (await createWriter('out.parquet', { schema: file.schema, threads: 2 })).write(file.scan())
    const signals = Object.keys(beginnings).map(name => [name, new AbortController().signal])
    for (const [name, signal] of signals) await beginnings[name](signal)
    const watched = () => signals.filter(([, signal]) => getEventListeners(signal, 'abort').length > 0)
    for (let i = 0; i < 100 && watched().length > 0; i++) await sleep(10, gc())
    console.log(JSON.stringify(watched().map(([name]) => name)))`
  expect(await runProgram(folder, program)).toEqual({ stdout: '[]\n', stderr: '' })
  expect(contentsOf(folder)).toEqual(before)
})
