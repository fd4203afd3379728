// Takes a file apart and puts it together again, damaged in one part while all sizes, offsets and CRCs still agree.

import { parse } from '../../src/format/parse.ts'
import { readKernels } from '../../src/kernels/read.ts'
import { compress, decompress, loadKernels, readFooter } from '../../src/low-level.ts'
import * as thrift from '../../thrift/index.ts'
import { join, uint32 } from '../support/handmade.ts'
import { mutateBytes, mutateNumber, mutateStruct, type Random } from './mutate.ts'

const MAGIC = Buffer.from('PAR1')

const crcOf = (bytes: Uint8Array) => readKernels.run(arena => arena.heap.kernels.crc32(arena.load(bytes), bytes.length))

/** The footer of a sound file, and the parts of each of its chunks. */
export async function dissect(bytes: Uint8Array) {
  await loadKernels()
  const raw = await readFooter(bytes)
  const footer = parse(thrift.FileMetaData, bytes.slice(raw.footerRange.start, raw.footerRange.end), 'the footer')
  const chunks = []
  for (const [rowGroup, { columns }] of footer.rowGroups.entries()) {
    for (const [column, { metaData }] of columns.entries()) {
      const layout = raw.chunk(rowGroup, column)
      const pages = []
      for await (const { header, body } of raw.pages(layout)) {
        pages.push(structuredClone({ header, body: body.slice() }))
      }
      const { bloomFilterOffset: at, bloomFilterLength: length } = metaData
      const [offsetIndex, columnIndex] = [await raw.offsetIndex(layout), await raw.columnIndex(layout)]
      chunks.push({ rowGroup, column, pages, offsetIndex, columnIndex, bloom: at && bytes.slice(at, at + length) })
    }
  }
  return { footer, chunks }
}

/** A page's levels and values, damaged beneath their compression. */
async function mutateContent(random: Random, { header, body }, codec: string) {
  const v2 = header.dataPageHeaderV2
  const levels = v2 ? v2.definitionLevelsByteLength + v2.repetitionLevelsByteLength : 0
  if (levels > 0 && random.oneIn(3)) {
    return join(join(mutateBytes(random, body.subarray(0, levels)), body).subarray(0, levels), body.subarray(levels))
  }
  const isStored = codec === 'UNCOMPRESSED' || v2?.isCompressed === false || body.length === levels
  const stored = body.subarray(levels)
  const plain = isStored ? stored : await decompress(codec, stored, header.uncompressedPageSize - levels)
  const changed = mutateBytes(random, plain)
  header.uncompressedPageSize = levels + changed.length
  return join(body.subarray(0, levels), isStored ? changed : await compress(codec, changed))
}

/** A chunk's pages and all the counts above them claim more or fewer rows, and agree on it. */
function mutateCounts(random: Random, { footer, chunks }, { rowGroup }): void {
  const group = footer.rowGroups[rowGroup]
  const more = mutateNumber(random, group.numRows) - group.numRows
  group.numRows += more
  footer.numRows += more
  for (const { pages, column } of chunks.filter(chunk => chunk.rowGroup === rowGroup)) {
    const { dataPageHeader: v1, dataPageHeaderV2: v2 } = pages.at(-1).header
    for (const counts of [v1 ?? v2, group.columns[column].metaData]) counts.numValues += more
    if (v2) v2.numRows += more
  }
}

/** A column is of another type, in the schema and in its chunks alike. */
function mutateType(random: Random, { footer, chunks }, { column }): void {
  const element = footer.schema.filter(each => each.type)[column]
  const { type, typeLength, logicalType, convertedType, precision, scale } = random.pick(footer.schema)
  const physical = {
    type: random.oneIn(2) ? (type ?? element.type) : `#${random.below(8)}`,
    typeLength: mutateNumber(random, typeLength ?? 4),
  }
  const annotation = {
    logicalType,
    convertedType: random.oneIn(2) ? convertedType : `#${random.below(22)}`,
    precision,
    scale,
  }
  Object.assign(element, random.pick([physical, annotation, { ...physical, ...annotation }]))
  for (const { rowGroup } of chunks) footer.rowGroups[rowGroup].columns[column].metaData.type = element.type
}

function mutatePages(random: Random, { pages }): void {
  const at = random.below(pages.length)
  pages.splice(at, random.below(2), ...(random.oneIn(3) ? [] : [random.pick(pages)]))
}

const serializeWith = (random: Random, type, struct, isDamaged: boolean): Uint8Array => {
  const asBytes = isDamaged && random.oneIn(4)
  for (let left = isDamaged && !asBytes ? random.few() : 0; left > 0; left--) mutateStruct(random, struct)
  const bytes = thrift.serialize(type, struct)
  return asBytes ? mutateBytes(random, bytes) : bytes
}

/** The parts of a file that `rebuild` can damage. */
export const PARTS = [
  'footer',
  'schema',
  'types',
  'counts',
  'page header',
  'page order',
  'page content',
  'compressed page',
  'offset index',
  'column index',
  'Bloom filter',
]

/** The file of `dissected`, with damage to one of `PARTS`. */
export async function rebuild(random: Random, dissected, part: string): Promise<Uint8Array> {
  const file = structuredClone(dissected)
  const { footer, chunks } = file
  const victim = random.pick(chunks)
  const page = random.pick(victim.pages)
  const storedOf = ({ rowGroup, column }) => footer.rowGroups[rowGroup].columns[column]
  if (part === 'page content') page.body = await mutateContent(random, page, storedOf(victim).metaData.codec)
  if (part === 'compressed page') page.body = mutateBytes(random, page.body)
  if (part === 'counts') mutateCounts(random, file, victim)
  if (part === 'types') mutateType(random, file, victim)
  if (part === 'page order') mutatePages(random, victim)
  Object.assign(page.header, {
    compressedPageSize: page.body.length,
    crc: random.oneIn(2) ? crcOf(page.body) : undefined,
  })
  const pieces = [MAGIC]
  let size = MAGIC.length
  const add = (bytes: Uint8Array) => {
    pieces.push(bytes)
    size += bytes.length
    return [size - bytes.length, bytes.length]
  }
  for (const chunk of chunks) {
    const stored = storedOf(chunk)
    const { metaData } = stored
    const start = size
    const places = chunk.pages.flatMap(each => {
      const isData = each.header.type !== 'DICTIONARY_PAGE'
      const header = serializeWith(random, thrift.PageHeader, each.header, each === page && part === 'page header')
      const [offset, compressedPageSize] = add(join(header, each.body))
      return isData ? { offset, compressedPageSize } : []
    })
    metaData.dictionaryPageOffset &&= start
    Object.assign(metaData, { dataPageOffset: places[0]?.offset ?? size, totalCompressedSize: size - start })
    for (const [i, location] of chunk.offsetIndex?.pageLocations.entries() ?? []) Object.assign(location, places[i])
    if (chunk.offsetIndex) {
      const isDamaged = part === 'offset index' && random.oneIn(2)
      ;[stored.offsetIndexOffset, stored.offsetIndexLength] = add(
        serializeWith(random, thrift.OffsetIndex, chunk.offsetIndex, isDamaged),
      )
    }
    if (chunk.columnIndex) {
      const isDamaged = part === 'column index' && random.oneIn(2)
      ;[stored.columnIndexOffset, stored.columnIndexLength] = add(
        serializeWith(random, thrift.ColumnIndex, chunk.columnIndex, isDamaged),
      )
    }
    if (chunk.bloom) {
      ;[metaData.bloomFilterOffset, metaData.bloomFilterLength] = add(
        part === 'Bloom filter' ? mutateBytes(random, chunk.bloom) : chunk.bloom,
      )
      if (random.oneIn(2)) metaData.bloomFilterLength = undefined
    }
  }
  if (part === 'schema') for (let left = random.few(); left > 0; left--) mutateStruct(random, footer.schema)
  const tail = serializeWith(random, thrift.FileMetaData, footer, part === 'footer')
  return join(...pieces, tail, uint32(tail.length), MAGIC)
}
