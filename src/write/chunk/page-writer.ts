import { PageHeader, type PageLocation, serialize } from '../../../thrift/index.ts'
import type { Compress } from '../../codec/compress.ts'
import { type Encoder, Output, type Values } from '../../encoding/encoder.ts'
import { encodeHybrid, encodeIndices, encodePrefixedHybrid } from '../../encoding/encoders.ts'
import { encodersOf } from '../../encoding/value-encoders.ts'
import type { Region } from '../../kernels/heap.ts'
import type { WriteArena, WriteHeap } from '../../kernels/write.ts'
import type { ChunkSettings, ValueEncoding } from './settings.ts'
import { toStored } from './stored.ts'

/** The whole rows that one data page holds. Levels whose maximum is 0 have a count but no bytes. */
export interface Page {
  rowCount: number
  repetitions: Values
  definitions: Values
  /** Indices, under RLE_DICTIONARY. */
  values: Values
}

const bitWidthOf = (maxLevel: number): number => 32 - Math.clz32(maxLevel)

/** Encodes and compresses the pages of one chunk, one after another. */
export class PageWriter {
  /** Of the data pages, counted from the chunk's start. */
  readonly locations: PageLocation[] = []
  /** The size that the pages would have without compression, headers included. */
  uncompressedSize = 0
  readonly #heap: WriteHeap
  readonly #settings: ChunkSettings
  readonly #compress: Compress
  readonly #chunk: Output
  readonly #body: Output
  readonly #compressed: Region
  readonly #stored: Region
  #rowCount = 0

  constructor(arena: WriteArena, settings: ChunkSettings, compress: Compress) {
    this.#heap = arena.heap
    this.#settings = settings
    this.#compress = compress
    this.#chunk = new Output(arena)
    this.#body = new Output(arena)
    this.#compressed = arena.region()
    this.#stored = arena.region()
  }

  /** A copy of all the pages. */
  finish(): Uint8Array<ArrayBuffer> {
    return this.#heap.copy(this.#chunk.pointer, this.#chunk.length)
  }

  /** The size of `values` once encoded and compressed. Nothing is written. */
  measure(encoding: ValueEncoding, values: Values): number {
    this.#body.length = 0
    this.#encode(encoding, values)
    return this.#compressBody(0)
  }

  addDictionary(entries: Values): void {
    const length = this.measure('PLAIN', entries)
    const dictionaryPageHeader = { numValues: entries.count, encoding: 'PLAIN' } as const
    this.#add({ type: 'DICTIONARY_PAGE', dictionaryPageHeader }, this.#body.length, this.#compressed.pointer, length)
  }

  addData(encoding: ValueEncoding, page: Page): void {
    const offset = this.#chunk.length
    this.#body.length = 0
    if (this.#settings.pageVersion === 1) this.#addVersion1(encoding, page)
    else this.#addVersion2(encoding, page)
    this.locations.push({ offset, compressedPageSize: this.#chunk.length - offset, firstRowIndex: this.#rowCount })
    this.#rowCount += page.rowCount
  }

  #addVersion1(encoding: ValueEncoding, { repetitions, definitions, values }: Page): void {
    const { maxRepetitionLevel, maxDefinitionLevel } = this.#settings.column
    if (maxRepetitionLevel > 0) encodePrefixedHybrid(repetitions, bitWidthOf(maxRepetitionLevel), this.#body)
    if (maxDefinitionLevel > 0) encodePrefixedHybrid(definitions, bitWidthOf(maxDefinitionLevel), this.#body)
    this.#encode(encoding, values)
    const length = this.#compressBody(0)
    const dataPageHeader = {
      numValues: definitions.count,
      encoding,
      definitionLevelEncoding: 'RLE',
      repetitionLevelEncoding: 'RLE',
    } as const
    this.#add({ type: 'DATA_PAGE', dataPageHeader }, this.#body.length, this.#compressed.pointer, length)
  }

  #addVersion2(encoding: ValueEncoding, { rowCount, repetitions, definitions, values }: Page): void {
    const { column, codec } = this.#settings
    const body = this.#body
    if (column.maxRepetitionLevel > 0) encodeHybrid(repetitions, bitWidthOf(column.maxRepetitionLevel), body)
    const repetitionsEnd = body.length
    if (column.maxDefinitionLevel > 0) encodeHybrid(definitions, bitWidthOf(column.maxDefinitionLevel), body)
    const levelsEnd = body.length
    this.#encode(encoding, values)
    const uncompressedSize = body.length
    const isCompressed = codec !== 'UNCOMPRESSED' && uncompressedSize > levelsEnd
    if (isCompressed) {
      const length = this.#compressBody(levelsEnd)
      body.length = levelsEnd
      body.copy(this.#compressed.pointer, length)
    }
    const dataPageHeaderV2 = {
      numValues: definitions.count,
      numNulls: definitions.count - values.count,
      numRows: rowCount,
      encoding,
      repetitionLevelsByteLength: repetitionsEnd,
      definitionLevelsByteLength: levelsEnd - repetitionsEnd,
      isCompressed,
    }
    this.#add({ type: 'DATA_PAGE_V2', dataPageHeaderV2 }, uncompressedSize, body.pointer, body.length)
  }

  #encode(encoding: ValueEncoding, values: Values): void {
    if (encoding === 'RLE_DICTIONARY') {
      encodeIndices(values, this.#body)
    } else {
      const { type, physicalType } = this.#settings.column
      const encode = encodersOf(physicalType)[encoding] as Encoder
      encode(toStored(this.#heap, type, values, this.#stored), this.#body)
    }
  }

  #compressBody(start: number): number {
    return this.#compress(this.#heap, this.#body.pointer + start, this.#body.length - start, this.#compressed)
  }

  #add(
    { type, dataPageHeader, dictionaryPageHeader, dataPageHeaderV2 }: Omit<PageHeader, `${string}PageSize`>,
    uncompressedPageSize: number,
    pointer: number,
    compressedPageSize: number,
  ): void {
    const crc = this.#settings.checksums ? this.#heap.kernels.crc32(pointer, compressedPageSize) : undefined
    const header = serialize(PageHeader, {
      type,
      uncompressedPageSize,
      compressedPageSize,
      crc,
      dataPageHeader,
      dictionaryPageHeader,
      dataPageHeaderV2,
    })
    this.#chunk.append(header)
    this.#chunk.copy(pointer, compressedPageSize)
    this.uncompressedSize += header.length + uncompressedPageSize
  }
}
