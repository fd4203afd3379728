import fc from 'fast-check'
import { expect } from 'vitest'
import { SLACK } from '../../src/kernels/heap.ts'
import { readKernels } from '../../src/kernels/read.ts'

const GUARD = 256

export const concat = (...parts) => new Uint8Array(Buffer.concat(parts.map(part => Uint8Array.from(part))))
export const ascii = text => new TextEncoder().encode(text)
export const littleEndian = (value, width) => Array.from({ length: width }, (_, i) => (value / 256 ** i) & 255)
export const bigEndian = value => littleEndian(value, 4).reverse()

export function expectBytes(actual, expected, name = '') {
  expect(actual && Buffer.compare(actual, expected), name).toBe(0)
}

/** The output, or undefined after a `corrupt` error, from buffers that are surrounded by `stale` bytes. */
function runAmid(stale, decompressor, packed, length) {
  return readKernels.run(arena => {
    const size = 3 * GUARD + packed.length + length + SLACK
    const base = arena.allocate(size)
    const { heap } = arena
    const input = base + GUARD
    const output = input + packed.length + GUARD
    heap.u8.fill(stale, base, base + size).set(packed, input)
    const before = heap.copy(base, output - base)
    let result: Uint8Array | undefined
    try {
      decompressor(heap, input, packed.length, output, length)
      result = heap.copy(output, length)
    } catch (error) {
      if (error.code !== 'corrupt' || error.cause instanceof WebAssembly.RuntimeError) throw error
    }
    const isIntact =
      Buffer.compare(heap.view(base, output - base), before) === 0 &&
      heap.view(output + length + SLACK, GUARD).every(byte => byte === stale)
    if (!isIntact) throw new Error('the decompressor wrote outside its output')
    return result
  })
}

/** Decompresses, checking that nothing outside the buffers is changed or matters. Undefined means `corrupt`. */
export function guarded(decompressor, packed, length) {
  const [first, second] = [0, 0xff].map(stale => runAmid(stale, decompressor, packed, length))
  if (first && second ? Buffer.compare(first, second) !== 0 : first !== second) {
    throw new Error('the result depends on stale memory')
  }
  return first
}

/** Checks that sound input is refused with a wrong length or cut short, and is harmless with bytes changed. */
export function expectRobust(decompressor, packed, bytes, numRuns = 150) {
  expectBytes(guarded(decompressor, packed, bytes.length), bytes)
  for (const length of [0, bytes.length >> 1, bytes.length - 1, bytes.length + 1]) {
    expect(guarded(decompressor, packed, length), `stated length ${length}`).toBeUndefined()
  }
  for (let cut = 1; cut <= packed.length; cut += 1 + (cut >> 2)) {
    expect(guarded(decompressor, packed.subarray(0, -cut), bytes.length), `${cut} bytes short`).toBeUndefined()
  }
  // Headers and tables come first, so half of the changes go there.
  const position = fc.oneof(fc.nat(Math.min(packed.length - 1, 60)), fc.nat(packed.length - 1))
  const changes = fc.array(fc.tuple(position, fc.nat(255)), { minLength: 1, maxLength: 3 })
  fc.assert(
    fc.property(changes, list => {
      const changed = Uint8Array.from(packed)
      for (const [at, byte] of list) changed[at] = byte
      guarded(decompressor, changed, bytes.length)
    }),
    { numRuns: numRuns * Number(process.env.EFFORT ?? 1) },
  )
}
