// Encoded bytes and their values, worked out by hand from the specification's Encodings.md.

/** The RLE/bit-packed hybrid. A header is a count shifted left by one; its low bit marks groups of eight packed values. */
export const RUNS = [
  { name: 'a packed group', bitWidth: 3, hex: '03 88c6fa', values: [0, 1, 2, 3, 4, 5, 6, 7] },
  { name: 'a repeat, whose value takes whole bytes', bitWidth: 9, hex: '06 0101', values: [257, 257, 257] },
  { name: 'a repeat, then a padded group', bitWidth: 1, hex: '04 01  03 fd', values: [1, 1, 1, 0, 1] },
  { name: 'a header of two bytes', bitWidth: 2, hex: '8001 03', values: Array(64).fill(3) },
  { name: 'no bits', bitWidth: 0, hex: '04  03', values: Array(10).fill(0) },
  { name: 'all 32 bits', bitWidth: 32, hex: '02 ffffffff', values: [4_294_967_295] },
]

/** The deprecated BIT_PACKED: 000 001 010 and so on, from each byte's highest bit. */
export const BIT_PACKED = { bitWidth: 3, hex: '053977', values: [0, 1, 2, 3, 4, 5, 6, 7] }

/** A delta stream begins with the block size (128), miniblocks in a block (4), the count, and a zigzag first value. */
const delta = (count: string, first: string) => `8001 04 ${count} ${first}`

/** A miniblock has 32 values, so 4 bytes for each bit of width. */
const miniblock = (hex: string, bitWidth: number) => hex.padEnd(8 * bitWidth, '0')

export const VALUES = [
  { kind: 'boolean', encoding: 'PLAIN', hex: '05 01', values: [1, 0, 1, 0, 0, 0, 0, 0, 1].map(Boolean) },
  { kind: 'boolean', encoding: 'RLE', hex: '04000000  0401  0200', values: [true, true, false] },
  { kind: 'int32', encoding: 'PLAIN', hex: '01020304 ffffffff', values: [0x04030201, -1] },
  { kind: 'float16', encoding: 'PLAIN', hex: '003c 00c0 0100 007c', values: [1, -2, 2 ** -24, Infinity] },
  { kind: 'string', encoding: 'PLAIN', hex: '02000000 6869  00000000', values: ['hi', ''] },
  // Every delta is the least one, 1, so all widths are 0 and no miniblock is stored.
  { kind: 'int32', encoding: 'DELTA_BINARY_PACKED', hex: `${delta('05', '02')} 02 00000000`, values: [1, 2, 3, 4, 5] },
  // The least delta is -2, and the deltas exceed it by 0, 0, 0, 3, 3, 3, 3. The unused widths are junk.
  {
    kind: 'int64',
    encoding: 'DELTA_BINARY_PACKED',
    hex: `${delta('08', '0e')} 03 02ffffff ${miniblock('c03f', 2)}`,
    values: [7n, 5n, 3n, 1n, 2n, 3n, 4n, 5n],
  },
  // Adding 1 to the greatest integer wraps.
  {
    kind: 'int32',
    encoding: 'DELTA_BINARY_PACKED',
    hex: `${delta('02', 'feffffff0f')} 02 00000000`,
    values: [2_147_483_647, -2_147_483_648],
  },
  // The lengths are 2, 2 and 3, so the deltas are 0 and 1.
  {
    kind: 'string',
    encoding: 'DELTA_LENGTH_BYTE_ARRAY',
    hex: `${delta('03', '04')} 00 01000000 ${miniblock('02', 1)} 6162 6364 656667`,
    values: ['ab', 'cd', 'efg'],
  },
  // The prefix lengths are 0 and 2, and the suffixes are "cat" and "rs".
  {
    kind: 'string',
    encoding: 'DELTA_BYTE_ARRAY',
    hex: `${delta('02', '00')} 04 00000000  ${delta('02', '06')} 01 00000000 636174 7273`,
    values: ['cat', 'cars'],
  },
  // 1 is 3f800000, and -2.5 is c0200000.
  { kind: 'float', encoding: 'BYTE_STREAM_SPLIT', hex: '0000 0000 8020 3fc0', values: [1, -2.5] },
]
