import libzstd from '@foxglove/wasm-zstd'
import { beforeAll, expect, test } from 'vitest'
import { decompress, decompressorFor } from '../../src/codec/decompress.ts'
import { ascii, concat, expectBytes, expectRobust, guarded, littleEndian } from './harness.ts'
import { KINDS, LENGTHS, noise, samples } from './samples.ts'

beforeAll(() => libzstd.isLoaded)

const decode = (packed, length) => guarded(decompressorFor('ZSTD'), Uint8Array.from(packed), length)

const MAGIC = [0x28, 0xb5, 0x2f, 0xfd]
const [RAW, RLE, COMPRESSED] = [0, 1, 2]
const block = (type, content, { isLast = true, size = content.length } = {}) =>
  concat(littleEndian(size * 8 + type * 2 + Number(isLast), 3), content)
/** A frame with a window of 128 MiB, and no stated size. */
const frame = (...blocks) => concat(MAGIC, [0, 17 << 3], ...blocks)
/** A backward bit stream of `[value, width]` fields, in the order that they are read. */
function bitStream(...fields) {
  let bits = fields.reduce((all, [value, width]) => (all << BigInt(width)) | BigInt(value), 1n)
  const bytes = []
  for (; bits > 0n; bits >>= 8n) bytes.push(Number(bits & 255n))
  return bytes
}
const ALL_RLE = 0b01_01_01_00

/** Checks a hand-assembled frame against libzstd too. */
function expectFrame(packed, bytes) {
  expectBytes(libzstd.decompress(packed, bytes.length), bytes, 'libzstd')
  expectBytes(decode(packed, bytes.length), bytes)
}

test.each([-5, 1, 3, 7, 12, 19])("reads libzstd's output at level %i", level => {
  for (const { name, bytes } of samples(level > 7 ? [50, 700, 20_000, 140_000] : LENGTHS)) {
    expectBytes(decode(libzstd.compress(bytes, level), bytes.length), bytes, name)
  }
})

test('reads many blocks of changing kinds, which reuse tables and offsets', () => {
  const bytes = concat(...samples([150_000, 3000]).map(sample => sample.bytes), KINDS.text(300_000))
  for (const level of [1, 6]) expectBytes(decode(libzstd.compress(bytes, level), bytes.length), bytes)
})

test('reads several frames, and skips skippable ones', () => {
  const [a, b] = [KINDS.text(900), KINDS.integers(900)]
  const skippable = concat([0x5a, 0x2a, 0x4d, 0x18, 3, 0, 0, 0], noise(3))
  expectRobust(
    decompressorFor('ZSTD'),
    concat(skippable, libzstd.compress(a), skippable, libzstd.compress(b)),
    concat(a, b),
  )
})

test('reads each width of content size and of an empty dictionary id', () => {
  const content = block(RLE, [7], { size: 300 })
  const bytes = new Uint8Array(300).fill(7)
  expectFrame(concat(MAGIC, [0x61, 0], littleEndian(300 - 256, 2), content), bytes)
  expectFrame(concat(MAGIC, [0x82, 0, 0, 0], littleEndian(300, 4), content), bytes)
  expectFrame(concat(MAGIC, [0xe3, 0, 0, 0, 0], littleEndian(300, 8), content), bytes)
  expect(decode(concat(MAGIC, [0xa0], littleEndian(301, 4), content), 300)).toBeUndefined()
})

test.each([
  ['', 0x51d8e999],
  ['abc', 0xad770999],
  ['Nobody inspects the spammish repetition', 0x8a378bf1],
])('verifies the checksum of %j', (text, checksum) => {
  const checked = value => concat(MAGIC, [0x24, text.length], block(RAW, ascii(text)), littleEndian(value, 4))
  expectFrame(checked(checksum), ascii(text))
  expect(decode(checked(checksum + 1), text.length)).toBeUndefined()
})

test('reads repeated literals with each size of header', () => {
  for (const [count, header] of [
    [20, [(20 << 3) | RLE]],
    [2000, littleEndian((2000 << 4) | 0b0100 | RLE, 2)],
    [70_000, littleEndian((70_000 << 4) | 0b1100 | RLE, 3)],
  ]) {
    expectFrame(frame(block(COMPRESSED, [...header, 9, 0])), new Uint8Array(count).fill(9))
  }
})

test('reads a three-byte count of sequences', () => {
  // Each sequence is one literal and three bytes from the latest offset, 1, in no bits at all.
  const count = 0x7f00 + 5
  const literals = noise(count)
  const content = concat(littleEndian((count << 4) | 0b1100, 3), literals, [255, 5, 0, ALL_RLE, 1, 0, 0], bitStream())
  expectFrame(
    frame(block(COMPRESSED, content)),
    new Uint8Array(4 * count).map((_, at) => literals[at >> 2]),
  )
})

test('reads each recent offset after no literals', () => {
  const copy = (code, extra, isLast = false) =>
    block(COMPRESSED, [0, 1, ALL_RLE, 0, code, 0, ...bitStream([extra, code])], { isLast })
  // The offsets start as 1, 4, 8. These take 4, then 8, then 8 - 1.
  const packed = frame(block(RAW, ascii('abcdefgh'), { isLast: false }), copy(0, 0), copy(1, 0), copy(1, 1, true))
  expectFrame(packed, ascii('abcdefghefgdefhef'))
})

test('reads a sequence whose extra bits exceed one load', async () => {
  // 27 bits of offset, 16 of match length and 15 of literal length.
  const start = noise(70_000)
  const literals = noise(32_768 + 12_345, 2)
  const gap = Array(1024).fill(block(RLE, [0], { isLast: false, size: 2 ** 17 }))
  const offset = start.length + 2 ** 27 + literals.length
  const bits = bitStream([offset + 3 - 2 ** 27, 27], [4321, 16], [12_345, 15])
  const content = concat(littleEndian((literals.length << 4) | 0b1100, 3), literals, [1, ALL_RLE, 34, 27, 52], bits)
  const packed = frame(block(RAW, start, { isLast: false }), ...gap, block(COMPRESSED, content))
  const matchLength = 65_539 + 4321
  const bytes = await decompress('ZSTD', packed, offset + matchLength)
  expectBytes(bytes.subarray(offset - literals.length), concat(literals, start.subarray(0, matchLength)))
})

test("a frame cannot use an earlier frame's content or tables", () => {
  const first = libzstd.compress(KINDS.text(2000), 3)
  const withOffset = frame(block(COMPRESSED, [0, 1, ALL_RLE, 0, 0, 0, ...bitStream()]))
  expect(decode(concat(first, withOffset), 2003)).toBeUndefined()

  const defining = block(COMPRESSED, [1 << 3, 97, 1, ALL_RLE, 1, 0, 0, ...bitStream()], { isLast: false })
  const repeating = block(COMPRESSED, [1 << 3, 98, 1, 0b11_11_11_00, ...bitStream()])
  expectFrame(frame(defining, repeating), ascii('aaaabbbb'))
  expect(decode(concat(frame(defining, block(RAW, [])), frame(repeating)), 8)).toBeUndefined()

  // Two symbols of one bit each: 0, and the implied 1.
  const literals = (type, bytes) => [...littleEndian(type | (2 << 4) | (bytes.length << 14), 3), ...bytes, 0]
  const withTree = block(COMPRESSED, literals(2, [128, 0x10, ...bitStream([0b01, 2])]), { isLast: false })
  const treeless = block(COMPRESSED, literals(3, bitStream([0b10, 2])))
  expectFrame(frame(withTree, treeless), Uint8Array.of(0, 1, 1, 0))
  expect(decode(concat(frame(withTree, block(RAW, [])), frame(treeless)), 4)).toBeUndefined()
})

test.each([
  ['a dictionary', concat(MAGIC, [0x21, 5, 1], block(RAW, [1]))],
  ['the reserved bit', concat(MAGIC, [0x28, 1], block(RAW, [1]))],
  ['the reserved block type', frame(block(3, [1]))],
  ['bytes after the frame', concat(frame(block(RAW, [1])), [0])],
  ['a skippable frame past the end', concat(frame(block(RAW, [1])), [0x50, 0x2a, 0x4d, 0x18, 0xf8, 255, 255, 255])],
])('refuses %s', (_, packed) => {
  expect(decode(packed, 1)).toBeUndefined()
})

test.each(['text', 'integers', 'skewed', 'matches'])('survives damage to %s', kind => {
  for (const [length, level] of [
    [200, 3],
    [4000, 1],
    [4000, 19],
  ]) {
    const bytes = KINDS[kind](length)
    expectRobust(decompressorFor('ZSTD'), libzstd.compress(bytes, level), bytes)
  }
})
