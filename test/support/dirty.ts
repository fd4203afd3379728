// Calling read kernels on memory that is full of junk, at any alignment, and noticing writes beyond the slack.
import fc from 'fast-check'
import { SLACK } from '../../src/kernels/heap.ts'
import { type ReadArena, readKernels } from '../../src/kernels/read.ts'

const GUARD = 32

export class Bench {
  readonly arena: ReadArena
  readonly #junk: number
  readonly #shift: number
  readonly #guards: number[] = []

  constructor(arena: ReadArena, junk: number, shift: number) {
    this.arena = arena
    this.#junk = junk
    this.#shift = shift
  }

  get kernels() {
    return this.arena.heap.kernels
  }

  /** Room for `length` bytes, misaligned. */
  room(length: number): number {
    const size = this.#shift + length + SLACK + GUARD
    const start = this.arena.allocate(size)
    this.arena.heap.u8.fill(this.#junk, start, start + size)
    this.#guards.push(start + size - GUARD)
    return start + this.#shift
  }

  /** A misaligned copy. A plain array is bytes. */
  put(data: ArrayBufferView | number[]): number {
    const bytes = Array.isArray(data) ? data : new Uint8Array(data.buffer, data.byteOffset, data.byteLength)
    const pointer = this.room(bytes.length)
    this.arena.heap.u8.set(bytes, pointer)
    return pointer
  }

  words = (values: number[]): number => this.put(Uint32Array.from(values))

  /** Byte arrays as offsets and data. */
  arrays(arrays: ArrayLike<number>[]): { offsets: number; data: number } {
    return { offsets: this.words(offsetsOf(arrays)), data: this.put(arrays.flatMap(each => Array.from(each))) }
  }

  get(pointer: number, count: number, Type = Uint8Array) {
    return [...new Type(this.arena.heap.copy(pointer, count * Type.BYTES_PER_ELEMENT).buffer)]
  }

  checkGuards(): void {
    const isIntact = this.#guards.every(guard => this.get(guard, GUARD).every(byte => byte === this.#junk))
    if (!isIntact) throw new Error('a kernel wrote beyond the slack of a buffer')
  }
}

export function offsetsOf(arrays: ArrayLike<unknown>[]): number[] {
  const offsets = [0]
  for (const { length } of arrays) offsets.push(offsets[offsets.length - 1] + length)
  return offsets
}

/** Checks `body` on many inputs, each with its own junk and misalignment. */
export function onBench<Input>(input: fc.Arbitrary<Input>, body: (bench: Bench, input: Input) => void, numRuns = 100) {
  const property = fc.property(input, fc.constantFrom(0xff, 0x80, 0xa5, 1, 0), fc.nat(15), (value, junk, shift) =>
    readKernels.run(arena => {
      const bench = new Bench(arena, junk, shift)
      body(bench, value)
      bench.checkGuards()
    }),
  )
  fc.assert(property, { numRuns })
}

/** Arrays of any length up to `maxLength`; left alone, fast-check keeps them shorter than a vector loop's step. */
export const upTo = <Item>(maxLength: number, item: fc.Arbitrary<Item>) => fc.array(item, { maxLength, size: 'max' })
