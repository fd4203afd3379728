// Jobs that run at once, or that hand their buffers to each other.
import * as fs from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { openDataset, writeDataset } from '../../src/dataset/index.ts'
import { createWriter, open, sort, write } from '../../src/index.ts'
import { turns, watchedSource, watchHeap } from '../scan/support.ts'
import { range } from '../support/common.ts'
import { scratchFolder } from '../support/folders.ts'
import { fileOf, Item, items, rowsOfBatches } from './support.ts'

const rows = items(900)
const bytes = await fileOf(rows)
const rowsAt = async path => (await openDataset(path, { schema: Item })).scan().toArray()
const byId = all => all.toSorted((a, b) => a.id - b.id)

describe.each([1, 2])('on %i threads', threads => {
  test('scans of one file do not feel the others fail, abort or stop', async () => {
    const heap = watchHeap()
    const file = await open(
      watchedSource(bytes, ({ offset }) => turns(offset % 5)),
      { limits: { batchBytes: 4000 } },
    )
    const runs = range(16).map(async i => {
      const controller = new AbortController()
      const onProgress = ({ rows }) => {
        if (rows > 10 * i && i % 4 === 1) controller.abort('aborted')
        if (rows > 10 * i && i % 4 === 2) throw 'thrown'
      }
      const limit = i % 4 === 3 ? 10 * i : undefined
      const scan = file.scan({ where: { id: { gte: 30 * i } }, limit, threads, onProgress, signal: controller.signal })
      const expected = [rows.slice(30 * i), 'aborted', 'thrown', rows.slice(30 * i, 40 * i)][i % 4]
      expect(await rowsOfBatches(scan).catch(reason => reason)).toEqual(expected)
    })
    await Promise.all(runs)
    expect(heap.blocks).toBe(0)
  })

  test('of writers to one path, one wins whole, and readers meanwhile see one version', async () => {
    const folder = scratchFolder()
    const path = join(folder, 'shared.parquet')
    const versions = range(5).map(version => items(200, version))
    await write(path, versions[0], { schema: Item })
    let isWriting = true
    const writers = Promise.all(
      versions.map(async (version, i) => {
        await turns(20 * i)
        await write(path, version, { schema: Item, rowGroupRows: 30, threads })
      }),
    ).finally(() => {
      isWriting = false
    })
    while (isWriting) {
      const seen = await rowsAt(path).catch(error => error.code)
      expect([...versions, 'changed']).toContainEqual(seen)
    }
    await writers
    expect(versions).toContainEqual(await rowsAt(path))
    expect(fs.readdirSync(folder)).toEqual(['shared.parquet'])
  })

  const SPILLING = { sortMemoryBytes: 2 ** 16 }
  const CONSUMERS = {
    write: (path, data) => write(path, data, { schema: Item, threads, rowGroupRows: 400 }),
    'write in order': (path, data) => write(path, data, { schema: Item, threads, sortBy: ['name'] }),
    'write in Z-order': (path, data) => write(path, data, { schema: Item, threads, zOrderBy: ['id', 'name'] }),
    'a spilling sort': (path, data) => write(path, sort(data, ['name'], { schema: Item, ...SPILLING }), { threads }),
    writeDataset: (path, data) => writeDataset(path, data, { schema: Item, threads }),
    'writeDataset by key': (path, data) => writeDataset(path, data, { schema: Item, threads, partitionBy: ['key'] }),
    async 'a writer'(path, data) {
      const writer = await createWriter(path, { schema: Item, threads, rowGroupRows: 400 })
      await writer.write(data)
      await writer.close()
    },
  }

  test.each(Object.keys(CONSUMERS))('%s keeps nothing of buffers that are reused', async name => {
    const scan = (await open(bytes, { limits: { batchBytes: 8000 } })).scan({ reuseBuffers: true })
    for (const data of [scan, scan.batches()]) {
      const path = join(scratchFolder(), 'out')
      await CONSUMERS[name](path, data)
      expect(byId(await rowsAt(path))).toEqual(rows)
    }
  })
})

test('any number of scans can share a signal without a warning', async () => {
  const warnings = []
  const note = warning => warnings.push(warning)
  process.on('warning', note)
  onTestFinished(() => void process.off('warning', note))
  const scan = (await open(watchedSource(bytes))).scan({ columns: ['id'], signal: new AbortController().signal })
  await Promise.all(range(20).map(() => scan.toArray()))
  expect(warnings).toEqual([])
})

test('progress on threads never goes back while an offset is being counted', async () => {
  const seen = []
  const onProgress = ({ rowsPassed }) => seen.push(rowsPassed)
  const many = range(12).map(() => watchedSource(bytes, () => turns(3)))
  const scan = (await openDataset(many)).scan({ where: { key: 'k1' }, offset: 1, limit: 5000, threads: 2, onProgress })
  for await (const _ of scan.batches()) await turns(2)
  expect(seen).toEqual(seen.toSorted((a, b) => a - b))
})
