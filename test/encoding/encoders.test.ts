import assert from 'node:assert/strict'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { encodeIndices } from '../../src/encoding/dictionary.ts'
import { encodersOf } from '../../src/encoding/encoders.ts'
import { encodeHybrid } from '../../src/encoding/hybrid.ts'
import { encoded } from '../support/heap-values.ts'
import { ByteCursor, randomBits } from '../support/plain-encodings.ts'

const LENGTHS = [0, 1, 2, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 65, 127, 128, 129, 130, 161, 300]
const upTo = (end: number) => Array.from({ length: end }, (_, i) => i)
const random = randomBits(1)

/** Values of `bits` bits, in runs of up to `longest`. */
function runs(count: number, bits: number, longest: number): bigint[] {
  const values = []
  while (values.length < count) values.push(...Array(1 + (Number(random(16)) % longest)).fill(random(bits)))
  return values.slice(0, count)
}

describe('the hybrid', () => {
  test.each([
    [Uint8Array, 8],
    [Uint32Array, 32],
  ])('holds %o at every width, length and alignment, and pads only its end, with zeros', (Values, widest) => {
    for (const width of upTo(widest + 1)) {
      for (const [i, count] of LENGTHS.entries()) {
        for (const longest of [1, 50]) {
          const values = runs(count, width, longest)
          const encoder = (input, output) => encodeHybrid(input, width, output)
          const bytes = encoded(encoder, Values.from(values, Number), (i + width) % 16)
          const decoded = new ByteCursor(bytes).hybrid(width)
          assert.deepEqual(decoded, [...values, ...Array(decoded.length - count).fill(0n)])
          assert.ok(decoded.length < count + 8 && bytes.length <= Math.ceil(count / 8) * (width + 2))
        }
      }
    }
  })

  test('makes one run of equal values, and packs short runs', () => {
    const hybrid = values => [...encoded((input, output) => encodeHybrid(input, 3, output), Uint8Array.from(values))]
    expect(hybrid(Array(100).fill(5))).toEqual([200, 1, 5])
    expect(hybrid(upTo(8))).toEqual([3, 0b10001000, 0b11000110, 0b11111010])
  })

  test('gives indices the bits of the largest, wherever it is, and at least one', () => {
    expect(encoded(encodeIndices, new Uint32Array(40))[0]).toBe(1)
    for (const at of upTo(21)) expect(encoded(encodeIndices, new Uint32Array(21).with(at, 1 << at))[0]).toBe(at + 1)
  })
})

describe('DELTA_BINARY_PACKED', () => {
  const encode = encodersOf('INT64').DELTA_BINARY_PACKED
  test.each([32, 64])('holds %d-bit integers with deltas of every width', bits => {
    for (const width of upTo(bits + 1)) {
      for (const [i, count] of LENGTHS.entries()) {
        if ((i + width) % 2) continue
        let value = random(bits)
        const values = runs(count, width, 1).map(delta => {
          value = BigInt.asIntN(bits, value + delta - 3n)
          return value
        })
        const input = bits === 32 ? Int32Array.from(values, Number) : BigInt64Array.from(values)
        const cursor = new ByteCursor(encoded(encode, input, i % 16))
        assert.deepEqual(cursor.deltas(bits), values)
        assert.equal(cursor.position, cursor.bytes.length)
      }
    }
  })

  test('wraps between the extremes', () => {
    const values = [2n ** 31n - 1n, -(2n ** 31n), 0n, -(2n ** 31n), 2n ** 31n - 1n]
    expect(new ByteCursor(encoded(encode, Int32Array.from(values, Number))).deltas(32)).toEqual(values)
  })
})

test('byte arrays survive each of their encodings', () => {
  const encoders = encodersOf('BYTE_ARRAY')
  const value = fc.uint8Array({ max: 1, maxLength: 40, size: 'max' })
  fc.assert(
    fc.property(fc.array(value, { maxLength: 140, size: 'max' }), fc.nat(15), (values, shift) => {
      const cursor = name => new ByteCursor(encoded(encoders[name], values, shift))
      const plain = cursor('PLAIN')
      assert.deepEqual(
        values.map(() => plain.take(Number(plain.integer(4)))),
        values,
      )
      assert.deepEqual(cursor('DELTA_LENGTH_BYTE_ARRAY').deltaLengthByteArrays(), values)
      assert.deepEqual(cursor('DELTA_BYTE_ARRAY').deltaByteArrays(), values)
    }),
    { numRuns: 20 },
  )
})

test('DELTA_BYTE_ARRAY shares the whole common prefix, of fixed-length values too', () => {
  const bytes = new TextEncoder().encode('abcdefghijklabcdefghijkXabcdefghijkX_bcdefghijkX')
  const cursor = new ByteCursor(encoded(encodersOf('FIXED_LEN_BYTE_ARRAY').DELTA_BYTE_ARRAY, bytes, 1, 12))
  expect(cursor.deltas(32)).toEqual([0n, 11n, 12n, 0n])
  expect(cursor.deltas(32)).toEqual([12n, 1n, 0n, 12n])
})

test('BYTE_STREAM_SPLIT transposes values of every width', () => {
  for (const width of [1, 2, 3, 4, 7, 8, 12, 16]) {
    for (const [i, count] of LENGTHS.entries()) {
      const bytes = Uint8Array.from({ length: count * width }, (_, at) => (at * at + 7 * at) % 251)
      const expected = bytes.map((_, at) => bytes[(at % count) * width + Math.floor(at / count)])
      assert.deepEqual(encoded(encodersOf('DOUBLE').BYTE_STREAM_SPLIT, bytes, i % 16, width), expected)
    }
  }
})

test('booleans are bits in PLAIN, and runs after their length in RLE', () => {
  for (const count of LENGTHS) {
    const values = runs(count, 1, 40)
    const { PLAIN, RLE } = encodersOf('BOOLEAN')
    const plain = encoded(PLAIN, Uint8Array.from(values, Number), count % 5)
    expect(new ByteCursor(plain).unpack(8 * plain.length, 1)).toEqual([...values, ...Array(-count & 7).fill(0n)])
    const cursor = new ByteCursor(encoded(RLE, Uint8Array.from(values, Number), count % 5))
    expect(Number(cursor.integer(4))).toBe(cursor.bytes.length - 4)
    expect(cursor.hybrid(1).slice(0, count)).toEqual(values)
  }
})
