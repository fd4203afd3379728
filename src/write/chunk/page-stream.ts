import { type DataPageHeaderV2, PageHeader, serialize } from '../../../thrift/index.ts'
import type { Compress } from '../../codec/compress.ts'
import { Output } from '../../encoding/encoder.ts'
import type { Region } from '../../kernels/heap.ts'
import type { WriteArena } from '../../kernels/write.ts'

/** A page's header without what follows from its body. */
export type PageDescription = Omit<PageHeader, 'uncompressedPageSize' | 'compressedPageSize' | 'crc'>

/** Pages leave the heap in parts of about this size, so that it need not hold a large chunk twice. */
const PART_BYTES = 2 ** 20

/** Pages one after another: each is put in `body`, then compressed and given its header. */
export class PageStream {
  /** The next page's levels and values. */
  readonly body: Output
  length = 0
  /** The length that the pages would have without compression, headers included. */
  uncompressedLength = 0
  readonly #parts: Uint8Array[] = []
  readonly #pages: Output
  readonly #compressed: Region
  readonly #compress: Compress
  readonly #checksums: boolean

  constructor(arena: WriteArena, compress: Compress, checksums: boolean) {
    this.body = new Output(arena)
    this.#pages = new Output(arena)
    this.#compressed = arena.region()
    this.#compress = compress
    this.#checksums = checksums
  }

  /** Empties `body`, and returns its size once compressed. */
  measure(): number {
    const length = this.#compressFrom(0)
    this.body.length = 0
    return length
  }

  /** Empties `body` into the next page. */
  add({ type, dataPageHeader, dictionaryPageHeader, dataPageHeaderV2 }: PageDescription): void {
    const { body } = this
    const uncompressedPageSize = body.length
    const compressedPageSize = dataPageHeaderV2 ? this.#compressValues(dataPageHeaderV2) : this.#compressFrom(0)
    const { pointer } = dataPageHeaderV2 ? body : this.#compressed
    const header = serialize(PageHeader, {
      type,
      uncompressedPageSize,
      compressedPageSize,
      crc: this.#checksums ? body.heap.kernels.crc32(pointer, compressedPageSize) : undefined,
      dataPageHeader,
      dictionaryPageHeader,
      dataPageHeaderV2,
    })
    this.#pages.append(header)
    this.#pages.copy(pointer, compressedPageSize)
    if (this.#pages.length >= PART_BYTES) this.#endPart()
    this.length += header.length + compressedPageSize
    this.uncompressedLength += header.length + uncompressedPageSize
    body.length = 0
  }

  /** All the pages, in one or more parts. */
  finish(): Uint8Array[] {
    if (this.#pages.length > 0) this.#endPart()
    return this.#parts
  }

  #endPart(): void {
    this.#parts.push(this.body.heap.copy(this.#pages.pointer, this.#pages.length))
    this.#pages.length = 0
  }

  #compressFrom(start: number): number {
    const { heap, pointer, length } = this.body
    return this.#compress(heap, pointer + start, length - start, this.#compressed)
  }

  /** Compresses a version 2 page's values where they are, after its levels. Returns the body's new length. */
  #compressValues(header: DataPageHeaderV2): number {
    if (header.isCompressed !== false) {
      const levelsEnd = header.repetitionLevelsByteLength + header.definitionLevelsByteLength
      const length = this.#compressFrom(levelsEnd)
      this.body.length = levelsEnd
      this.body.copy(this.#compressed.pointer, length)
    }
    return this.body.length
  }
}
