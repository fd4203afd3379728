import { expect, test } from 'vitest'
import { readKernels } from '../../src/kernels/read.ts'
import { writeKernels } from '../../src/kernels/write.ts'
import { noise } from '../codec/samples.ts'

/** The CRC of every prefix, bit by bit. */
function plainCrcs(bytes) {
  const crcs = [0]
  let crc = -1
  for (const byte of bytes) {
    crc ^= byte
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0)
    crcs.push(~crc)
  }
  return crcs
}

test.each([
  ['read', readKernels],
  ['write', writeKernels],
])('the %s kernels give the standard check value', (_, module) => {
  const crc = module.run(arena => arena.heap.kernels.crc32(arena.load(Buffer.from('123456789')), 9))
  expect(crc).toBe(0xcbf43926 | 0)
})

test('the CRC equals a plain one at every length and alignment, and leaves its input alone', () => {
  const bytes = noise(70_000)
  const expected = plainCrcs(bytes)
  readKernels.run(arena => {
    const base = arena.allocate(bytes.length + 16)
    const wrong = []
    for (let alignment = 0; alignment < 16; alignment++) {
      arena.heap.u8.set(bytes, base + alignment)
      for (let length = alignment; length <= bytes.length; length += length < 100 ? 1 : length < 5000 ? 15 : 2039) {
        if (arena.heap.kernels.crc32(base + alignment, length) !== expected[length]) wrong.push({ alignment, length })
      }
      expect(Buffer.compare(arena.heap.view(base + alignment, bytes.length), bytes)).toBe(0)
    }
    expect(wrong).toEqual([])
  })
})
