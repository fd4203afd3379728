// Builds files by hand, as odd or wrong as a test likes. It shares only the Thrift structs with the library's writer.
//
//   handmade({
//     schema: [leaf('x', 'INT32', 'OPTIONAL')],
//     rowGroups: [{ columns: [{ pages: [{ definitions: [1, 0, 1], values: [7, 8] }] }] }],
//   })
//
// Counts, sizes and offsets are worked out; each level has fields that are laid over what was worked out.
import { gzipSync } from 'node:zlib'
import * as thrift from '../../thrift/index.ts'

type Elements = thrift.SchemaElement[]
type Value = boolean | number | bigint | string | Uint8Array

export interface Page {
  /** Default: 'DATA_PAGE'. */
  type?: 'DATA_PAGE' | 'DATA_PAGE_V2' | 'DICTIONARY_PAGE'
  /** The values that are not null, to be stored as PLAIN. */
  values?: Value[]
  /** Or dictionary indices, */
  indices?: number[]
  /** or the value section itself, which needs `count` if there are no levels. */
  bytes?: ArrayLike<number>
  count?: number
  encoding?: thrift.Encoding
  /** Default: all defined, and none repeated. */
  definitions?: number[]
  repetitions?: number[]
  levelEncoding?: 'RLE' | 'BIT_PACKED'
  /** Laid over the page header, and over the header of its type. */
  header?: Partial<thrift.PageHeader>
  typeHeader?: Partial<thrift.DataPageHeader & thrift.DataPageHeaderV2 & thrift.DictionaryPageHeader>
}

export interface Chunk {
  pages: Page[]
  /** GZIP is done for you; another codec needs `compress`. */
  codec?: thrift.CompressionCodec
  compress?(bytes: Uint8Array): Uint8Array
  /** Zero bytes before the chunk. Use `sparse` if they are many. */
  gap?: number
  /** True for the right one, or a function that changes the right one. */
  offsetIndex?: true | ((index: thrift.OffsetIndex) => thrift.OffsetIndex)
  columnIndex?: thrift.ColumnIndex
  /** With its header. */
  bloomFilter?: Uint8Array
  /** Laid over the ColumnMetaData, and over the ColumnChunk. */
  metaData?: Overlay<thrift.ColumnMetaData>
  chunk?: Overlay<thrift.ColumnChunk>
}

export interface File {
  /** The top-level fields, from `leaf` and `group`. */
  schema: Elements[]
  rowGroups?: ({ columns: Chunk[] } & Partial<Omit<thrift.RowGroup, 'columns'>>)[]
  footer?: Overlay<thrift.FileMetaData>
}

type Overlay<Struct> = Partial<Struct> | ((right: Struct) => Partial<Struct>)

const overlay = <Struct>(right: Struct, changes?: Overlay<Struct>): Struct => ({
  ...right,
  ...(typeof changes === 'function' ? changes(right) : changes),
})

export const leaf = (name: string, type: thrift.PhysicalType, repetitionType = 'REQUIRED', more = {}): Elements => [
  { name, type, repetitionType: repetitionType as thrift.Repetition, ...more },
]

export const group = (name: string, repetitionType: string, children: Elements[], more = {}): Elements => [
  { name, repetitionType: repetitionType as thrift.Repetition, numChildren: children.length, ...more },
  ...children.flat(),
]

export const join = (...parts: ArrayLike<number>[]): Uint8Array =>
  new Uint8Array(Buffer.concat(parts.map(part => (part instanceof Uint8Array ? part : Uint8Array.from(part)))))

export const uint32 = (value: number): Uint8Array => new Uint8Array(Uint32Array.of(value).buffer)

export function varint(value: number | bigint): number[] {
  const rest = BigInt(value) >> 7n
  const low = Number(BigInt(value) & 127n)
  return rest > 0n ? [low | 128, ...varint(rest)] : [low]
}

/** Values of `width` bits each, lowest bit first, or highest first as the deprecated BIT_PACKED has them. */
export function packBits(values: (number | bigint)[], width: number, highFirst = false): Uint8Array {
  const bytes = new Uint8Array(Math.ceil((values.length * width) / 8))
  values.forEach((value, i) => {
    const digits = BigInt(value).toString(2).padStart(width, '0')
    for (let bit = 0, at = i * width; bit < width; bit++, at++) {
      if (digits[highFirst ? bit : width - 1 - bit] === '1') {
        bytes[at >> 3] |= highFirst ? 128 >> (at & 7) : 1 << (at & 7)
      }
    }
  })
  return bytes
}

/** One repeating run of the RLE/bit-packed hybrid. */
export const repeatedRun = (value: number, count: number, width: number): Uint8Array =>
  join(varint(2 * count), uint32(value).subarray(0, Math.ceil(width / 8)))

/** One packed run, padded to whole groups of eight. */
export const packedRun = (values: number[], width: number): Uint8Array =>
  join(varint(2 * Math.ceil(values.length / 8) + 1), packBits([...values, ...Array(-values.length & 7).fill(0)], width))

const runs = (values: number[], width: number): Uint8Array =>
  values.every(value => value === values[0]) ? repeatedRun(values[0], values.length, width) : packedRun(values, width)

/** PLAIN values. INT96 and FIXED_LEN_BYTE_ARRAY take bytes. */
export function plain(type: thrift.PhysicalType, values: Value[]): Uint8Array {
  if (type === 'BOOLEAN') return packBits(values.map(Number), 1)
  if (type === 'INT64') return new Uint8Array(BigInt64Array.from(values, value => BigInt(value as number)).buffer)
  const Numbers = { INT32: Int32Array, FLOAT: Float32Array, DOUBLE: Float64Array }[type as string]
  if (Numbers) return new Uint8Array(new Numbers(values as number[]).buffer)
  const arrays = values.map(value => Buffer.from(value as string))
  return new Uint8Array(
    Buffer.concat(arrays.flatMap(each => (type === 'BYTE_ARRAY' ? [uint32(each.length), each] : each))),
  )
}

interface Leaf {
  type: thrift.PhysicalType
  path: string[]
  definition: number
  repetition: number
}

function leavesOf(elements: Elements): Leaf[] {
  const rest = [...elements]
  const take = (parent: Omit<Leaf, 'type'>): Leaf[] => {
    const { name, type, repetitionType, numChildren = 0 } = rest.shift() as thrift.SchemaElement
    const repetition = parent.repetition + Number(repetitionType === 'REPEATED')
    const definition = parent.definition + Number(repetitionType === 'REPEATED' || repetitionType === 'OPTIONAL')
    const own = { path: [...parent.path, name], definition, repetition }
    if (type && numChildren === 0) return [{ ...own, type }]
    return Array.from({ length: numChildren }, () => take(own)).flat()
  }
  const leaves: Leaf[] = []
  while (rest.length > 0) leaves.push(...take({ path: [], definition: 0, repetition: 0 }))
  return leaves
}

const bitWidthOf = (maximum: number): number => 32 - Math.clz32(maximum)

function levelSection(page: Page, levels: number[] | undefined, usual: number, count: number, maximum: number) {
  const width = bitWidthOf(maximum)
  if (maximum === 0) return join()
  if (page.levelEncoding === 'BIT_PACKED') return packBits(levels ?? Array(count).fill(usual), width, true)
  const bytes = levels ? runs(levels, width) : repeatedRun(usual, count, width)
  return page.type === 'DATA_PAGE_V2' ? bytes : join(uint32(bytes.length), bytes)
}

function buildPage(page: Page, column: Leaf, compress: (bytes: Uint8Array) => Uint8Array) {
  const { type = 'DATA_PAGE', indices, definitions, repetitions, levelEncoding = 'RLE', typeHeader } = page
  const { encoding = indices ? 'RLE_DICTIONARY' : 'PLAIN' } = page
  const numValues = page.count ?? (definitions ?? repetitions ?? indices ?? page.values ?? []).length
  const numRows = repetitions?.filter(level => level === 0).length ?? numValues
  const width = bitWidthOf(indices?.reduce((a, b) => Math.max(a, b), 0) ?? 0)
  const values = page.bytes ?? (indices ? join([width], runs(indices, width)) : plain(column.type, page.values ?? []))
  const repeated = levelSection(page, repetitions, 0, numValues, column.repetition)
  const defined = levelSection(page, definitions, column.definition, numValues, column.definition)
  const whole = type === 'DICTIONARY_PAGE' ? join(values) : join(repeated, defined, values)
  const header = { type, uncompressedPageSize: whole.length } as thrift.PageHeader
  let body = compress(whole)
  if (type === 'DICTIONARY_PAGE') {
    header.dictionaryPageHeader = { numValues, encoding, ...typeHeader }
  } else if (type === 'DATA_PAGE') {
    const encodings = { encoding, definitionLevelEncoding: levelEncoding, repetitionLevelEncoding: levelEncoding }
    header.dataPageHeader = { numValues, ...encodings, ...typeHeader }
  } else {
    const numNulls = definitions?.filter(level => level < column.definition).length ?? 0
    const lengths = { definitionLevelsByteLength: defined.length, repetitionLevelsByteLength: repeated.length }
    header.dataPageHeaderV2 = { numValues, numNulls, numRows, encoding, ...lengths, ...typeHeader }
    body = typeHeader?.isCompressed === false ? whole : join(repeated, defined, compress(join(values)))
  }
  const head = thrift.serialize(thrift.PageHeader, { ...header, compressedPageSize: body.length, ...page.header })
  return { bytes: join(head, body), size: head.length + whole.length, type, encoding, numValues, numRows }
}

/** The pieces of a file, each with its offset. */
class Pieces {
  list: [offset: number, bytes: Uint8Array][] = []
  size = 0

  add(bytes: Uint8Array): number {
    this.list.push([this.size, bytes])
    this.size += bytes.length
    return this.size - bytes.length
  }
}

function addChunk(pieces: Pieces, chunk: Chunk, column: Leaf) {
  const { codec = 'UNCOMPRESSED', compress = codec === 'GZIP' ? gzipSync : bytes => bytes } = chunk
  pieces.size += chunk.gap ?? 0
  const start = pieces.size
  const pages = chunk.pages
    .map(page => buildPage(page, column, compress))
    .map(page => ({ ...page, offset: pieces.add(page.bytes) }))
  const data = pages.filter(page => page.type !== 'DICTIONARY_PAGE')
  const metaData: thrift.ColumnMetaData = {
    type: column.type,
    encodings: [...new Set(pages.map(page => page.encoding))],
    pathInSchema: column.path,
    codec,
    numValues: data.reduce((sum, page) => sum + page.numValues, 0),
    totalUncompressedSize: pages.reduce((sum, page) => sum + page.size, 0),
    totalCompressedSize: pieces.size - start,
    dataPageOffset: data[0]?.offset ?? pieces.size,
    dictionaryPageOffset: pages[0]?.type === 'DICTIONARY_PAGE' ? start : undefined,
    bloomFilterOffset: chunk.bloomFilter && pieces.add(chunk.bloomFilter),
    bloomFilterLength: chunk.bloomFilter?.length,
  }
  let numRows = 0
  const pageLocations = data.map(page => {
    numRows += page.numRows
    return { offset: page.offset, compressedPageSize: page.bytes.length, firstRowIndex: numRows - page.numRows }
  })
  const changeIndex = chunk.offsetIndex === true ? (index: thrift.OffsetIndex) => index : chunk.offsetIndex
  const offsetIndex = changeIndex && thrift.serialize(thrift.OffsetIndex, changeIndex({ pageLocations }))
  const columnIndex = chunk.columnIndex && thrift.serialize(thrift.ColumnIndex, chunk.columnIndex)
  const stored: thrift.ColumnChunk = {
    fileOffset: 0,
    metaData: overlay(metaData, chunk.metaData),
    offsetIndexOffset: offsetIndex && pieces.add(offsetIndex),
    offsetIndexLength: offsetIndex?.length,
    columnIndexOffset: columnIndex && pieces.add(columnIndex),
    columnIndexLength: columnIndex?.length,
  }
  return { chunk: overlay(stored, chunk.chunk), numRows, size: metaData.totalUncompressedSize }
}

function layOut(file: File): Pieces {
  const pieces = new Pieces()
  const leaves = leavesOf(file.schema.flat())
  pieces.add(Buffer.from('PAR1'))
  const rowGroups = (file.rowGroups ?? []).map(({ columns, ...changes }) => {
    const chunks = columns.map((chunk, i) => addChunk(pieces, chunk, leaves[i]))
    const totalByteSize = chunks.reduce((sum, { size }) => sum + size, 0)
    return { columns: chunks.map(({ chunk }) => chunk), totalByteSize, numRows: chunks[0]?.numRows ?? 0, ...changes }
  })
  const right: thrift.FileMetaData = {
    version: 1,
    schema: [{ name: 'schema', numChildren: file.schema.length }, ...file.schema.flat()],
    numRows: rowGroups.reduce((sum, { numRows }) => sum + numRows, 0),
    rowGroups,
    columnOrders: leaves.map(() => ({ TYPE_ORDER: {} })),
  }
  const footer = thrift.serialize(thrift.FileMetaData, overlay(right, file.footer))
  pieces.add(join(footer, uint32(footer.length), Buffer.from('PAR1')))
  return pieces
}

function slice({ list }: Pieces, offset: number, length: number): Uint8Array {
  const bytes = new Uint8Array(length)
  for (const [at, piece] of list) {
    if (at >= offset + length || at + piece.length <= offset) continue
    bytes.set(piece.subarray(Math.max(0, offset - at), offset + length - at), Math.max(0, at - offset))
  }
  return bytes
}

/** The bytes of a file. */
export function handmade(file: File): Uint8Array {
  const pieces = layOut(file)
  return slice(pieces, 0, pieces.size)
}

/** A file as a `ByteSource` whose gaps take no memory. It notes the reads that are made. */
export function sparse(file: File) {
  const pieces = layOut(file)
  const reads: { offset: number; length: number }[] = []
  async function read(offset: number, length: number): Promise<Uint8Array> {
    reads.push({ offset, length })
    return slice(pieces, offset, length)
  }
  return { size: pieces.size, reads, read }
}

/** A file of one field with one leaf, in one row group. */
export const oneColumn = (field: Elements, pages: Page[], chunk: Partial<Chunk> = {}): Uint8Array =>
  handmade({ schema: [field], rowGroups: [{ columns: [{ pages, ...chunk }] }] })
