import { corrupt, type ParquetError } from '../error.ts'
import type { Decoder, Encoded, Values } from './decoder.ts'

const endsEarly = (): ParquetError => corrupt("a page's PLAIN values end too soon")

/** PLAIN values other than booleans, which are a packed run of `hybrid.ts`. */
export class PlainDecoder implements Decoder {
  readonly #page: Encoded
  #position: number

  constructor(page: Encoded) {
    this.#page = page
    this.#position = page.start
  }

  decode(into: Values, count: number): void {
    const { arena, end, width } = this.#page
    const start = this.#position
    if (count * (width || 4) > end - start) throw endsEarly()
    if (width > 0) {
      this.#position += count * width
      const output = into.append(count)
      arena.heap.u8.copyWithin(output, start, this.#position)
    } else {
      const offsets = into.appendOffsets(count)
      // The values cannot be longer than the rest of the page. What they leave of that room is never touched.
      this.#advance(offsets, into.data.reserve(into.length + end - start, into.length), count)
      into.appendData(this.#position - start - 4 * count)
    }
  }

  skip(count: number): void {
    const { end, width } = this.#page
    if (width === 0) this.#advance(0, 0, count)
    this.#position += count * width
    if (this.#position > end) throw endsEarly()
  }

  #advance(offsets: number, data: number, count: number): void {
    const { arena, end } = this.#page
    this.#position = arena.heap.kernels.decodePlainByteArrays(this.#position, end, offsets, data, count)
    if (this.#position < 0) throw endsEarly()
  }
}
