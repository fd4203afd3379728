// Damage that no checksum covers, and that would otherwise read as plausible rows.
import { expect, test } from 'vitest'
import { encode, open, ParquetError, schema, t } from '../../src/index.ts'
import { readFooter } from '../../src/low-level.ts'
import { readX } from '../read/support.ts'
import { failure, readRows, times } from '../support/common.ts'
import { handmade, leaf, oneColumn } from '../support/handmade.ts'
import { Random } from './mutate.ts'
import { dissect, rebuild } from './rebuild.ts'

const x = leaf('x', 'INT32')
const pages = [{ values: [1, 2] }]

/** A file of ours with a nullable column `price`, whose schema element has `changes`. */
async function withElement(changes: object): Promise<Uint8Array> {
  const parts = await dissect(await encode([{ price: 1.5 }], { schema: schema({ price: t.double().nullable() }) }))
  Object.assign(parts.footer.schema[1], changes)
  return rebuild(new Random(1), parts, 'nothing')
}

test('a damaged name is refused, and does not pass for a missing column', async () => {
  const file = await withElement({ name: 'prize' })
  await expect(readRows(file)).rejects.toThrow(failure('corrupt', /names it "price".*column "prize"/))
  const opening = open(file, { schema: schema({ price: t.double().nullable() }) })
  await expect(opening).rejects.toThrow(failure('corrupt', /names it "price"/))
})

test('a column that was renamed in the schema alone is read', async () => {
  expect(await readRows(await withElement({ name: 'unit price' }))).toEqual([{ 'unit price': 1.5 }])
})

test('levels are not read as the values of a column that turned required', async () => {
  await expect(readRows(await withElement({ repetitionType: 'REQUIRED' }))).rejects.toThrow(
    failure('corrupt', /levels/),
  )
})

test('a data page whose type is damaged is not passed over', async () => {
  const file = oneColumn(x, [{ values: [0], header: { type: 'INDEX_PAGE' } }, ...pages])
  await expect(readX(file, { limit: 1 })).rejects.toThrow(failure('corrupt', /page header is damaged/))
})

test.each([{ encoding: 'BYTE_STREAM_SPLIT' }, { definitionLevelEncoding: 'BIT_PACKED' }])(
  'an encoding that a chunk neither lists nor counts is refused: %j',
  async typeHeader => {
    const metaData = { encodingStats: [{ pageType: 'DATA_PAGE', encoding: 'PLAIN', count: 1 }] }
    const file = oneColumn(leaf('x', 'INT32', 'OPTIONAL'), [{ values: [1, 2], typeHeader }], { metaData })
    await expect(readX(file)).rejects.toThrow(failure('corrupt', /does not list/))
  },
)

test('a list of encodings may be incomplete', async () => {
  expect(await readX(oneColumn(x, pages, { metaData: { encodings: ['RLE'] } }))).toEqual([1, 2])
})

test('chunks that are damaged side by side leave no rejection unhandled', async () => {
  const columnIndex = { nullPages: [false], minValues: [], maxValues: [], boundaryOrder: 'UNORDERED' }
  const columns = [{ pages, columnIndex, metaData: { type: 'FLOAT' } }]
  const file = handmade({ schema: [x], rowGroups: [{ columns }] })
  await expect(readX(file, { where: { x: 1 } })).rejects.toThrow(failure('corrupt', /holds FLOAT/))
})

test('a name that has run into the bytes after it is refused', async () => {
  await expect(readRows(await withElement({ name: 'price%\0' }))).rejects.toThrow(failure('corrupt', /names it/))
})

const decimal = { convertedType: 'DECIMAL', precision: 9, logicalType: { DECIMAL: { precision: 9, scale: 2 } } }
const timestamp = (unit: string) => ({
  convertedType: 'TIMESTAMP_MICROS',
  logicalType: { TIMESTAMP: { isAdjustedToUTC: true, unit: { [unit]: {} } } },
})
const annotated = (annotations: object) => readX(oneColumn(leaf('x', 'INT64', 'REQUIRED', annotations), pages))

test('annotations that disagree on a scale or unit are refused, unless one could not say it', async () => {
  await expect(annotated({ ...decimal, scale: 3 })).rejects.toThrow(failure('corrupt', /disagree/))
  await expect(annotated(timestamp('MILLIS'))).rejects.toThrow(failure('corrupt', /disagree/))
  expect(await annotated(decimal)).toEqual(['0.01', '0.02'])
  expect((await annotated(timestamp('NANOS')))[0].epochNanoseconds).toBe(1n)
})

test('a fixed length is held to that of the bounds, unless they may be shortened', async () => {
  const read = (typeLength: number, bound: string) => {
    const statistics = { minValue: Buffer.from(bound), maxValue: Buffer.from(bound) }
    const field = leaf('x', 'FIXED_LEN_BYTE_ARRAY', 'REQUIRED', { typeLength })
    return readX(oneColumn(field, [{ values: ['abc', 'abc'] }], { metaData: { statistics } }))
  }
  await expect(read(2, 'abc')).rejects.toThrow(failure('corrupt', /values of 3 bytes/))
  expect(await read(3, 'a')).toHaveLength(2)
})

test('a version 2 page is not passed over by a damaged count', async () => {
  const first = { type: 'DATA_PAGE_V2', values: [7, 8, 9], typeHeader: { numValues: 2 } }
  await expect(readX(oneColumn(x, [first, ...pages]), { offset: 2, limit: 1 })).rejects.toThrow(
    failure('corrupt', /2 values in 3 rows/),
  )
})

test('any one changed byte outside the footer gives the right rows or an error', async () => {
  const rows = times(40, id => ({ id, name: id % 5 > 0 ? `name ${id % 3}` : null, tags: times(id % 3, String) }))
  const random = new Random(1)
  for (const pageVersion of [1, 2]) {
    const bytes = await encode(rows, { pageVersion, pageRows: 20 })
    const { footerRange } = await readFooter(bytes)
    for (let at = 0; at < footerRange.start; at++) {
      const read = await readRows(bytes.with(at, bytes[at] ^ (1 << random.below(8)))).catch(error => error)
      if (!(read instanceof ParquetError)) expect(read, `byte ${at}`).toEqual(rows)
    }
  }
})
