// The encodings, slowly and straight from the specification, to check the kernels against.

/** Pseudo-random integers of `bits` bits. */
export function randomBits(seed: number) {
  let state = BigInt(seed)
  const next = () => {
    state = BigInt.asUintN(64, state * 6364136223846793005n + 1442695040888963407n)
    return state >> 32n
  }
  return (bits: number) => BigInt.asUintN(bits, (next() << 32n) | next())
}

export class ByteCursor {
  position = 0
  readonly bytes: Uint8Array

  constructor(bytes: Uint8Array) {
    this.bytes = bytes
  }

  take(length: number): Uint8Array {
    if (this.position + length > this.bytes.length) throw new Error('the stream ends too soon')
    this.position += length
    return this.bytes.subarray(this.position - length, this.position)
  }

  integer(length: number): bigint {
    return this.take(length).reduceRight((value, byte) => (value << 8n) | BigInt(byte), 0n)
  }

  varint(): bigint {
    const byte = this.integer(1)
    return byte < 128n ? byte : (byte & 127n) | (this.varint() << 7n)
  }

  zigzag(): bigint {
    const value = this.varint()
    return (value >> 1n) ^ -(value & 1n)
  }

  unpack(count: number, width: number): bigint[] {
    const values = []
    while (values.length < count) {
      const group = this.integer(width)
      for (let i = 0; i < 8; i++) values.push(BigInt.asUintN(width, group >> BigInt(i * width)))
    }
    return values
  }

  /** All the values up to the end, padding included. */
  hybrid(width: number): bigint[] {
    let values = []
    while (this.position < this.bytes.length) {
      const header = Number(this.varint())
      const run =
        header & 1 ? this.unpack((header >> 1) * 8, width) : Array(header >> 1).fill(this.integer(Math.ceil(width / 8)))
      values = values.concat(run)
    }
    return values
  }

  /** Refuses deltas that are wider than the values. */
  deltas(bits: number): bigint[] {
    const [blockSize, miniblocks, count] = [this.varint(), this.varint(), this.varint()].map(Number)
    const values = [this.zigzag()]
    while (values.length < count) {
      const least = this.zigzag()
      if (least !== BigInt.asIntN(bits, least)) throw new Error('the least delta does not wrap')
      for (const width of this.take(miniblocks)) {
        if (width > bits) throw new Error('a miniblock is too wide')
        if (values.length >= count) continue
        for (const delta of this.unpack(blockSize / miniblocks, width)) {
          values.push(BigInt.asIntN(bits, values.at(-1) + least + delta))
        }
      }
    }
    return values.slice(0, count)
  }

  deltaLengthByteArrays(): Uint8Array[] {
    return this.deltas(32).map(length => this.take(Number(length)))
  }

  deltaByteArrays(): Uint8Array[] {
    const prefixes = this.deltas(32)
    let previous = new Uint8Array()
    return this.deltaLengthByteArrays().map((suffix, i) => {
      previous = Uint8Array.of(...previous.subarray(0, Number(prefixes[i])), ...suffix)
      return previous
    })
  }
}
