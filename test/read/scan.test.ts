import { openAsBlob, readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { describe, expect, test } from 'vitest'
import { encode, open, schema, t, toRows } from '../../src/index.ts'
import { collect, failure, readRows, times } from '../support/common.ts'
import { handmade, leaf, sparse } from '../support/handmade.ts'
import { fixture, readX, SERIES } from './support.ts'

const path = fileURLToPath(fixture('series-snappy'))
const bytes = readFileSync(path)

/** The integers from 0, in row groups of the given sizes. */
function counting(...sizes: number[]) {
  let next = 0
  const rowGroups = sizes.map(size => ({ columns: [{ pages: [{ values: times(size, () => next++) }] }] }))
  return { schema: [leaf('x', 'INT32')], rowGroups }
}

describe('open takes', () => {
  test.each(
    Object.entries({
      'a path': () => path,
      'a file URL': () => fixture('series-snappy'),
      'a Buffer': () => bytes,
      'an ArrayBuffer': () => new Uint8Array(bytes).buffer,
      'a view at an odd offset': () => Uint8Array.of(1, 2, 3, ...bytes, 4).subarray(3, -1),
      'a Blob': () => new Blob([bytes]),
      "a file's Blob": () => openAsBlob(path),
      'a ByteSource': () => ({ size: bytes.length, read: async (at, length) => bytes.subarray(at, at + length) }),
    }),
  )('%s', async (_, source) => {
    const file = await open(await source())
    expect(file).toMatchObject({ rowCount: 300, size: bytes.length, rowGroups: [{ firstRow: 0, rowCount: 300 }] })
    expect(await file.scan().toArray()).toEqual(SERIES)
  })

  test('a file with offsets past 4 GiB', async () => {
    const chunk = (gap: number, values: number[]) => ({
      gap,
      offsetIndex: true,
      pages: [{ type: 'DICTIONARY_PAGE', values }, { indices: [0] }, { indices: [1] }],
    })
    const source = sparse({
      schema: [leaf('x', 'INT32')],
      rowGroups: [chunk(2 ** 31, [1, 2]), chunk(2 ** 31, [3, 4]), chunk(2 ** 40, [5, 6]), chunk(2 ** 20, [7, 8])].map(
        each => ({ columns: [each] }),
      ),
    })
    expect(await readX(source)).toEqual([1, 2, 3, 4, 5, 6, 7, 8])
    expect(await readX(source, { offset: 3, limit: 3 })).toEqual([4, 5, 6])
    expect(await readX(source, { where: { x: 6 } })).toEqual([6])
    expect(Math.max(...source.reads.map(read => read.length))).toBeLessThan(2 ** 17)
  })
})

describe('columns', () => {
  const first = async (columns: string[]) => (await readRows(fixture('nested-v1'), { columns, limit: 1 }))[0]

  test('come in the order asked for', async () => {
    expect(Object.keys(await first(['map', 'list', 'map']))).toEqual(['map', 'list'])
    expect(await readRows(path, { columns: [], limit: 2 })).toEqual([{}, {}])
  })

  test('reach through structs, lists and maps', async () => {
    expect(await first(['struct.b.c', 'structs.v', 'map.m'])).toStrictEqual({
      struct: { b: { c: 'x' } },
      structs: [{ v: [1, 2] }, null],
      map: new Map(Object.entries({ a: { m: 2 }, b: null })),
    })
  })

  test('keep a null struct apart from a struct of nulls', async () => {
    const rows = await readRows(fixture('nested-v1'), { columns: ['struct.a'] })
    expect(rows.map(row => row.struct)).toEqual([{ a: 1 }, { a: null }, { a: null }, null])
  })

  test('prefer a name with a dot to a path', async () => {
    const file = await encode([{ 'a.b': 1, a: { b: 2 } }])
    expect(await readRows(file, { columns: ['a.b'] })).toEqual([{ 'a.b': 1 }])
  })
})

test.each([
  [{ columns: ['nmae'] }, /no column "nmae"; did you mean "name"/],
  [{ columns: 'id' }, /must be an array/],
  [{ colums: [] }, /did you mean "columns"/],
  [{ limit: -1 }, /limit must be/],
  [{ offset: 1.5 }, /offset must be/],
  [{ values: { int64: 'string' } }, /values.int64 must be/],
  [{ signal: true }, /AbortSignal/],
])('a scan refuses %o', async (options, message) => {
  await expect(readRows(bytes, options)).rejects.toThrow(failure('usage', message))
})

test('offset and limit slice across row groups, by every way of reading', async () => {
  const file = await open(handmade(counting(3, 0, 1500, 2)))
  for (const offset of [0, 2, 3, 1502, 1505, 9999]) {
    for (const limit of [0, 1, 1501, undefined]) {
      const scan = file.scan({ offset, limit })
      const expected = JSON.stringify(times(1505, x => ({ x })).slice(offset, offset + (limit ?? 9999)))
      const batches = await collect(scan.batches())
      const ways = [scan.toArray(), collect(scan), collect(scan.rowBatches()).then(arrays => arrays.flat())]
      const results = [...(await Promise.all(ways)), batches.flatMap(batch => toRows(batch))]
      for (const rows of results) expect(JSON.stringify(rows)).toBe(expected)
      expect(await scan.count()).toBe(results[0].length)
      expect(batches.every(batch => batch.rowCount > 0 && batch.rowCount <= 1500)).toBe(true)
    }
  }
})

test('a count without a filter reads only the footer', async () => {
  const source = sparse(counting(50_000))
  expect(await (await open(source)).scan().count()).toBe(50_000)
  expect(source.reads).toHaveLength(1)
})

describe('a signal', () => {
  const reason = new Error('enough')

  test('that has fired stops opening and scanning', async () => {
    const signal = AbortSignal.abort(reason)
    await expect(open(bytes, { signal })).rejects.toBe(reason)
    await expect(readRows(bytes, { signal })).rejects.toBe(reason)
  })

  test('stops iteration at the next row', async () => {
    const controller = new AbortController()
    const rows = (await open(bytes)).scan({ signal: controller.signal })[Symbol.asyncIterator]()
    expect((await rows.next()).value).toEqual(SERIES[0])
    controller.abort(reason)
    await expect(rows.next()).rejects.toBe(reason)
  })

  test('ends the wait for a source that never answers', async () => {
    const source = sparse(counting(50_000))
    const file = await open(source)
    const controller = new AbortController()
    source.read = () => new Promise(() => setTimeout(() => controller.abort(reason)))
    await expect(file.scan({ signal: controller.signal }).toArray()).rejects.toBe(reason)
  })
})

describe('batches', () => {
  function buffersOf(value: unknown): ArrayBuffer[] {
    if (ArrayBuffer.isView(value)) return [value.buffer as ArrayBuffer]
    return value && typeof value === 'object' ? [...new Set(Object.values(value).flatMap(buffersOf))] : []
  }

  test.each(['types-v1', 'nested-v1', 'series-uncompressed'])('of %s survive a transfer', async name => {
    const file = await open(readFileSync(fixture(name)), { limits: { batchBytes: 4000 } })
    const expected = await file.scan().toArray()
    const moved = []
    for await (const batch of file.scan().batches()) moved.push(structuredClone(batch, { transfer: buffersOf(batch) }))
    expect(moved.flatMap(batch => toRows(batch))).toEqual(expected)
  })

  test('belong to the caller, who may keep or overwrite them', async () => {
    const file = await open(readFileSync(fixture('series-uncompressed')), { limits: { batchBytes: 4000 } })
    const kept = await collect(file.scan().batches())
    const rows = []
    for await (const batch of file.scan().batches()) {
      rows.push(...toRows(batch))
      for (const buffer of buffersOf(batch)) new Uint8Array(buffer).fill(0xff)
    }
    expect(kept.length).toBeGreaterThan(3)
    expect(rows).toEqual(SERIES)
    expect(kept.flatMap(batch => toRows(batch))).toEqual(SERIES)
  })

  test("are in Arrow's layout, and text stays a dictionary", async () => {
    const [{ columns }] = await collect((await open(path)).scan({ columns: ['square', 'kind'], limit: 3 }).batches())
    expect(columns).toMatchObject([
      { kind: 'primitive', validity: null, values: BigInt64Array.of(-7n, 999_996n, 4_000_005n) },
      { kind: 'dictionary', validity: Uint8Array.of(0b110), dictionary: { kind: 'binary', length: 4 } },
    ])
  })
})

test('bytes in rows share memory with nothing', async () => {
  const rows = times(3000, i => ({ x: Uint8Array.of(i % 2), y: Uint8Array.of(i % 251, 7) }))
  const file = await encode(rows, { schema: schema({ x: t.binary(), y: t.fixed(2) }), compression: 'none' })
  const read = await readRows(Buffer.from(file), {}, { limits: { batchBytes: 20_000 } })
  read[0].x.fill(9)
  expect(read.slice(1)).toEqual(rows.slice(1))
})
