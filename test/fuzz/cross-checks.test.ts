// Damage that no checksum covers, and that would otherwise read as plausible rows.
import { expect, test } from 'vitest'
import { encode, open, schema, t } from '../../src/index.ts'
import { failure, readRows, readX } from '../read/support.ts'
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
