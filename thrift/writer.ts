const utf8 = /* @__PURE__ */ new TextEncoder()

/** A growing buffer of bytes in Thrift's compact protocol. */
export class CompactWriter {
  #bytes = new Uint8Array(64)
  #length = 0

  /** What has been written; a view, not a copy. */
  get bytes(): Uint8Array {
    return this.#bytes.subarray(0, this.#length)
  }

  /** A copy of what has been written. The writer starts again, and keeps its buffer unless that is large. */
  take(): Uint8Array<ArrayBuffer> {
    const bytes = this.#bytes.slice(0, this.#length)
    this.#length = 0
    if (this.#bytes.length > 2 ** 16) this.#bytes = new Uint8Array(64)
    return bytes
  }

  byte(value: number): void {
    if (this.#length === this.#bytes.length) this.#reserve(1)
    this.#bytes[this.#length++] = value
  }

  varint(value: number): void {
    let rest = value
    for (; rest >= 0x80; rest = Math.floor(rest / 0x80)) this.byte(0x80 | (rest % 0x80))
    this.byte(rest)
  }

  /** A zigzag integer; any safe integer is exact. */
  integer(value: number): void {
    const magnitude = value < 0 ? -value - 1 : value
    const first = ((magnitude % 0x40) << 1) | (value < 0 ? 1 : 0)
    this.byte(magnitude < 0x40 ? first : first | 0x80)
    if (magnitude >= 0x40) this.varint(Math.floor(magnitude / 0x40))
  }

  double(value: number): void {
    this.#reserve(8)
    new DataView(this.#bytes.buffer).setFloat64(this.#length, value, true)
    this.#length += 8
  }

  binary(value: Uint8Array): void {
    this.varint(value.length)
    this.raw(value)
  }

  string(value: string): void {
    this.binary(utf8.encode(value))
  }

  /** Bytes that are already in the protocol. */
  raw(value: Uint8Array): void {
    this.#reserve(value.length)
    this.#bytes.set(value, this.#length)
    this.#length += value.length
  }

  listHeader(length: number, wire: number): void {
    this.byte((Math.min(length, 15) << 4) | wire)
    if (length >= 15) this.varint(length)
  }

  fieldHeader(id: number, previousId: number, wire: number): void {
    const delta = id - previousId
    const isShort = delta > 0 && delta <= 15
    this.byte(isShort ? (delta << 4) | wire : wire)
    if (!isShort) this.integer(id)
  }

  #reserve(more: number): void {
    if (this.#length + more <= this.#bytes.length) return
    const grown = new Uint8Array(Math.max(this.#length + more, this.#bytes.length * 4))
    grown.set(this.#bytes)
    this.#bytes = grown
  }
}
