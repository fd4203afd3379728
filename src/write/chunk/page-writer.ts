import type { PageLocation } from '../../../thrift/index.ts'
import type { Compress } from '../../codec/compress.ts'
import { encodeIndices } from '../../encoding/dictionary.ts'
import type { Encoder, HeapValues } from '../../encoding/encoder.ts'
import { encodersOf } from '../../encoding/encoders.ts'
import { bitWidthOf, encodeHybrid, encodePrefixedHybrid } from '../../encoding/hybrid.ts'
import type { Region } from '../../kernels/heap.ts'
import type { WriteArena } from '../../kernels/write.ts'
import { type PageDescription, PageStream } from './page-stream.ts'
import type { ChunkSettings, ValueEncoding } from './settings.ts'
import { toStored } from './stored.ts'

/** The whole rows that one data page holds. Levels whose maximum is 0 have a count but no bytes. */
export interface Page {
  rowCount: number
  repetitions: HeapValues
  definitions: HeapValues
  /** Indices, under RLE_DICTIONARY. */
  values: HeapValues
}

/** Encodes the pages of one chunk, one after another. */
export class PageWriter {
  readonly stream: PageStream
  /** Of the data pages, counted from the chunk's start. */
  readonly locations: PageLocation[] = []
  readonly #settings: ChunkSettings
  readonly #stored: Region
  #rowCount = 0

  constructor(arena: WriteArena, settings: ChunkSettings, compress: Compress) {
    this.stream = new PageStream(arena, compress, settings.checksums)
    this.#settings = settings
    this.#stored = arena.region()
  }

  /** The size of `values` once encoded and compressed. Nothing is written. */
  measure(encoding: ValueEncoding, values: HeapValues): number {
    this.#encode(encoding, values)
    return this.stream.measure()
  }

  addDictionary(entries: HeapValues): void {
    this.#encode('PLAIN', entries)
    this.stream.add({ type: 'DICTIONARY_PAGE', dictionaryPageHeader: { numValues: entries.count, encoding: 'PLAIN' } })
  }

  addData(encoding: ValueEncoding, page: Page): void {
    const { stream } = this
    const offset = stream.length
    stream.add(this.#settings.pageVersion === 1 ? this.#version1(encoding, page) : this.#version2(encoding, page))
    this.locations.push({ offset, compressedPageSize: stream.length - offset, firstRowIndex: this.#rowCount })
    this.#rowCount += page.rowCount
  }

  #version1(encoding: ValueEncoding, { repetitions, definitions, values }: Page): PageDescription {
    const { maxRepetitionLevel, maxDefinitionLevel } = this.#settings.column
    const { body } = this.stream
    if (maxRepetitionLevel > 0) encodePrefixedHybrid(repetitions, bitWidthOf(maxRepetitionLevel), body)
    if (maxDefinitionLevel > 0) encodePrefixedHybrid(definitions, bitWidthOf(maxDefinitionLevel), body)
    this.#encode(encoding, values)
    const numValues = definitions.count
    return {
      type: 'DATA_PAGE',
      dataPageHeader: { numValues, encoding, definitionLevelEncoding: 'RLE', repetitionLevelEncoding: 'RLE' },
    }
  }

  #version2(encoding: ValueEncoding, { rowCount, repetitions, definitions, values }: Page): PageDescription {
    const { column, codec } = this.#settings
    const { body } = this.stream
    if (column.maxRepetitionLevel > 0) encodeHybrid(repetitions, bitWidthOf(column.maxRepetitionLevel), body)
    const repetitionsEnd = body.length
    if (column.maxDefinitionLevel > 0) encodeHybrid(definitions, bitWidthOf(column.maxDefinitionLevel), body)
    const levelsEnd = body.length
    this.#encode(encoding, values)
    const dataPageHeaderV2 = {
      numValues: definitions.count,
      numNulls: definitions.count - values.count,
      numRows: rowCount,
      encoding,
      repetitionLevelsByteLength: repetitionsEnd,
      definitionLevelsByteLength: levelsEnd - repetitionsEnd,
      isCompressed: codec !== 'UNCOMPRESSED' && body.length > levelsEnd,
    }
    return { type: 'DATA_PAGE_V2', dataPageHeaderV2 }
  }

  #encode(encoding: ValueEncoding, values: HeapValues): void {
    const { body } = this.stream
    if (encoding === 'RLE_DICTIONARY') {
      encodeIndices(values, body)
    } else {
      const { type, physicalType } = this.#settings.column
      const encode = encodersOf(physicalType)[encoding] as Encoder
      encode(toStored(body.heap, type, values, this.#stored), body)
    }
  }
}
