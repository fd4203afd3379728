import snappy from 'snappyjs'
import { expect, test } from 'vitest'
import { compress } from '../../src/codec/compress.ts'
import { decompressorFor } from '../../src/codec/decompress.ts'
import { ascii, concat, expectBytes, expectRobust, guarded, littleEndian } from './harness.ts'
import { KINDS, LENGTHS, noise, samples } from './samples.ts'

const decode = (packed, length) => guarded(decompressorFor('SNAPPY'), Uint8Array.from(packed), length)

test('reads what snappyjs writes, and writes what it reads, about as small', async () => {
  for (const { name, bytes } of samples(LENGTHS)) {
    const theirs = snappy.compress(bytes)
    const ours = await compress('SNAPPY', bytes)
    expectBytes(decode(theirs, bytes.length), bytes, name)
    expectBytes(snappy.uncompress(ours), bytes, name)
    expectBytes(decode(ours, bytes.length), bytes, name)
    if (bytes.length > 60_000) expect(ours.length / theirs.length, name).toBeLessThan(1.03)
  }
})

test('reads a literal whose length takes 1 to 4 bytes', () => {
  const bytes = noise(100)
  for (const width of [1, 2, 3, 4]) {
    expectBytes(decode(concat([100, (59 + width) << 2], littleEndian(99, width), bytes), 100), bytes)
  }
})

test('reads copies at every short offset and length, with 16-bit and 32-bit offsets', () => {
  const start = noise(40)
  for (let offset = 1; offset <= 40; offset++) {
    for (let length = 1; length <= 64; length++) {
      const expected = [...start]
      for (let i = 0; i < length; i++) expected.push(expected.at(-offset))
      const copy = length % 2 ? [((length - 1) << 2) | 2, offset, 0] : [((length - 1) << 2) | 3, offset, 0, 0, 0]
      expectBytes(decode(concat([40 + length, 39 << 2], start, copy), 40 + length), Uint8Array.from(expected))
    }
  }
})

test.each([
  ['an offset of 0', [5, 0, 97, 1, 0]],
  ['an offset before the start', [5, 0, 97, 1, 2]],
  ['an offset of 2^32 - 1', [5, 0, 97, 15, 255, 255, 255, 255]],
  ['a literal of 2^32 bytes', [5, 252, 255, 255, 255, 255, 16, ...ascii('abcde')]],
  ['a preamble that overflows', [0x85, 0x80, 0x80, 0x80, 0x10, 16, ...ascii('abcde')]],
  ['an element too many', [5, 16, ...ascii('abcde'), 0, 97]],
])('refuses %s', (_, packed) => {
  expect(decode(packed, 5)).toBeUndefined()
})

test.each(['text', 'integers', 'matches'])('survives damage to %s', kind => {
  const bytes = KINDS[kind](3000)
  expectRobust(decompressorFor('SNAPPY'), snappy.compress(bytes), bytes)
})
