import { ThriftError, Wire } from './wire.ts'

/** Parquet's own structs nest five deep; this only bounds the recursion that skips unknown ones. */
const DEEPEST = 64

const utf8 = /* @__PURE__ */ new TextDecoder('utf-8', { ignoreBOM: true })

const truncated = (): ThriftError => new ThriftError('it ends too soon', true)

/** A cursor over bytes in Thrift's compact protocol. */
export class CompactReader {
  bytes: Uint8Array
  position: number

  constructor(bytes: Uint8Array, position = 0) {
    this.bytes = bytes
    this.position = position
  }

  byte(): number {
    if (this.position >= this.bytes.length) throw truncated()
    return this.bytes[this.position++]
  }

  /** An unsigned varint. Arithmetic, not shifts, carries it past 32 bits. */
  varint(): number {
    let byte = this.byte()
    let value = byte & 0x7f
    for (let scale = 0x80; byte >= 0x80; scale *= 0x80) {
      if (scale > 2 ** 63) throw new ThriftError('a varint is longer than ten bytes')
      byte = this.byte()
      value += (byte & 0x7f) * scale
    }
    return value
  }

  /** A zigzag integer of any width; exact for all safe integers, which covers every offset and count. */
  integer(): number {
    // The sign is split off first, since the zigzag form of a safe integer need not be safe.
    const first = this.byte()
    const low = (first & 0x7f) >> 1
    const magnitude = first < 0x80 ? low : low + this.varint() * 0x40
    return first & 1 ? -magnitude - 1 : magnitude
  }

  double(): number {
    const start = this.#advance(8)
    return new DataView(this.bytes.buffer, this.bytes.byteOffset).getFloat64(start, true)
  }

  /** A view of the input, not a copy. */
  binary(): Uint8Array {
    const start = this.#advance(this.varint())
    return this.bytes.subarray(start, this.position)
  }

  string(): string {
    return utf8.decode(this.binary())
  }

  /** The length in a list's header byte, or after it. No element is under a byte, which bounds any allocation. */
  listLength(header: number): number {
    const length = header >> 4 === 15 ? this.varint() : header >> 4
    if (length > this.bytes.length - this.position) throw truncated()
    return length
  }

  /** Passes over a struct's field. A boolean field has no bytes beyond its header. */
  skip(wire: number, depth = 0): void {
    if (depth > DEEPEST) throw new ThriftError('it nests too deeply')
    switch (wire) {
      case Wire.TRUE:
      case Wire.FALSE:
        break
      case Wire.I16:
      case Wire.I32:
      case Wire.I64:
        while (this.byte() >= 0x80);
        break
      case Wire.BINARY:
        this.#advance(this.varint())
        break
      case Wire.STRUCT:
        this.skipStruct(depth + 1)
        break
      case Wire.LIST:
      case Wire.SET: {
        const header = this.byte()
        for (let left = this.listLength(header); left > 0; left--) this.#skipElement(header & 15, depth + 1)
        break
      }
      case Wire.MAP:
        this.#skipMap(depth + 1)
        break
      case Wire.BYTE:
        this.#advance(1)
        break
      case Wire.DOUBLE:
        this.#advance(8)
        break
      case Wire.UUID:
        this.#advance(16)
        break
      default:
        throw new ThriftError(`it has an unknown Thrift type, ${wire}`)
    }
  }

  /**
   * Passes over a struct. Scanning a wide file spends much time here, so all that Parquet's structs hold is handled in
   * one loop, without recursion: a struct, or a list of them, only adds to the stops that are awaited.
   */
  skipStruct(depth = 0): void {
    const { bytes } = this
    const end = bytes.length
    let at = this.position
    for (let stops = 1; stops > 0; ) {
      if (at >= end) throw truncated()
      const header = bytes[at++]
      if (header === Wire.STOP) {
        stops--
        continue
      }
      // Past the end a byte is undefined, which ends each of these loops and fails each comparison.
      if (header < 16) while (bytes[at++] >= 0x80);
      const wire = header & 15
      if (wire === Wire.I64 || wire === Wire.I32) {
        while (bytes[at++] >= 0x80);
      } else if (wire === Wire.BINARY && bytes[at] < 0x80) {
        at += 1 + bytes[at]
      } else if (wire === Wire.STRUCT) {
        stops++
      } else if (wire !== Wire.TRUE && wire !== Wire.FALSE) {
        const element = wire === Wire.LIST && bytes[at] < 0xf0 ? bytes[at] & 15 : Wire.STOP
        if (element === Wire.STRUCT) {
          stops += bytes[at++] >> 4
        } else if (element === Wire.I32 || element === Wire.I64) {
          for (let left = bytes[at++] >> 4; left > 0; ) if (!(bytes[at++] >= 0x80)) left--
        } else if (element === Wire.BINARY && bytes[at] >> 4 === 1 && bytes[at + 1] < 0x80) {
          at += 2 + bytes[at + 1]
        } else {
          this.position = at
          this.skip(wire, depth)
          at = this.position
        }
      }
    }
    this.position = at
  }

  #skipElement(wire: number, depth: number): void {
    this.skip(wire === Wire.TRUE || wire === Wire.FALSE ? Wire.BYTE : wire, depth)
  }

  #skipMap(depth: number): void {
    const size = this.varint()
    const wires = size > 0 ? this.byte() : 0
    for (let left = size; left > 0; left--) {
      this.#skipElement(wires >> 4, depth)
      this.#skipElement(wires & 15, depth)
    }
  }

  /** Moves past `length` bytes, and returns where they began. */
  #advance(length: number): number {
    const start = this.position
    if (length > this.bytes.length - start) throw truncated()
    this.position += length
    return start
  }
}
