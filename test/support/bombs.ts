// Small files that claim huge sizes.
import { brotliCompressSync, constants } from 'node:zlib'
import { group, handmade, join, leaf, oneColumn, repeatedRun, uint32, varint } from './handmade.ts'

const prefixed = (...runs: Uint8Array[]) => join(uint32(join(...runs).length), ...runs)

const brotli = {
  codec: 'BROTLI',
  compress: bytes => brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: 2 } }),
}

/** `count` indices of the first entry. */
const sameIndex = (count: number) => ({
  encoding: 'RLE_DICTIONARY',
  count,
  bytes: join([1], repeatedRun(0, count, 1)),
})

/** `rowCount` rows, each a list of `count` times `entry`, or of nulls if there is none. */
export function longLists(type: string, more: object, entry: unknown, count: number, rowCount = 1): Uint8Array {
  const row = join(repeatedRun(0, 1, 1), repeatedRun(1, count - 1, 1))
  const indices = sameIndex(count * rowCount)
  const definitions = repeatedRun(entry === undefined ? 1 : 2, indices.count, 2)
  const data = { ...indices, bytes: join(prefixed(...Array(rowCount).fill(row)), prefixed(definitions), indices.bytes) }
  const pages = [{ type: 'DICTIONARY_PAGE', values: entry === undefined ? [] : [entry] }, data]
  const list = group('x', 'REQUIRED', [group('list', 'REPEATED', [leaf('element', type, 'OPTIONAL', more)])], {
    convertedType: 'LIST',
  })
  return handmade({
    // The levels are already in the page, so it is built as that of a column without any.
    schema: [leaf('x', type)],
    rowGroups: [{ columns: [{ pages }], numRows: rowCount }],
    footer: ({ schema: [root] }) => ({ schema: [root, ...list] }),
  })
}

/** `count` rows that are all `entry`. */
export const repeatedEntry = (entry: Uint8Array, count: number, more = {}): Uint8Array =>
  oneColumn(
    leaf('x', 'BYTE_ARRAY', 'REQUIRED', more),
    [{ type: 'DICTIONARY_PAGE', values: [entry] }, sameIndex(count)],
    brotli,
  )

/** DELTA_BINARY_PACKED integers that begin at `first` and rise by `step`, in one block. */
const ramp = (count: number, first: number, step: number) =>
  join(varint(128 * Math.ceil(count / 128)), [1], varint(count), varint(2 * first), varint(2 * step), [0])

/** A DELTA_BYTE_ARRAY page in which each value is the one before and `step` more bytes. */
export const growingValues = (count: number, step: number) => ({
  encoding: 'DELTA_BYTE_ARRAY',
  count,
  bytes: join(ramp(count, 0, step), ramp(count, step, 0), new Uint8Array(count * step)),
})

/** Columns that each have a page of `pageBytes` zeros. */
export function widePages(columnCount: number, pageBytes: number): Uint8Array {
  const packed = brotli.compress(new Uint8Array(pageBytes))
  const page = { bytes: packed, count: pageBytes / 4, header: { uncompressedPageSize: pageBytes } }
  const schema = Array.from({ length: columnCount }, (_, i) => leaf(`c${i}`, 'INT32'))
  return handmade({ schema, rowGroups: [{ columns: schema.map(() => ({ pages: [page], codec: 'BROTLI' })) }] })
}

/** A Variant that is an array of `count` elements, whose offsets all point at one empty object. */
export function sharedVariant(count: number): Uint8Array {
  const value = join([3 | (4 << 2)], uint32(count), new Uint8Array(count), [3], [2, 0, 0])
  const fields = [leaf('metadata', 'BYTE_ARRAY'), leaf('value', 'BYTE_ARRAY')]
  return handmade({
    schema: [group('x', 'REQUIRED', fields, { logicalType: { VARIANT: {} } })],
    rowGroups: [{ columns: [Uint8Array.of(1, 0, 0), value].map(each => ({ pages: [{ values: [each] }], ...brotli })) }],
  })
}

/** The WKB of a polygon with `count` empty rings. */
export const emptyRings = (count: number) => join([1], uint32(3), uint32(count), new Uint8Array(4 * count))
