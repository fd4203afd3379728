import snappy from 'snappyjs'
import { expect, test } from 'vitest'
import { compress } from '../../src/codec/compress.ts'
import { decompress } from '../../src/codec/decompress.ts'
import { samples } from './samples.ts'

test.each(['SNAPPY', 'GZIP', 'UNCOMPRESSED'])('%s round-trips', async codec => {
  for (const { name, bytes } of samples([0, 1, 4, 5, 100, 5000, 65_537, 200_000])) {
    const packed = await compress(codec, bytes)
    expect(Buffer.compare(await decompress(codec, packed, bytes.length), bytes), name).toBe(0)
    if (codec !== 'SNAPPY') continue
    expect(Buffer.compare(snappy.uncompress(packed), bytes), name).toBe(0)
    expect(Buffer.compare(await decompress(codec, snappy.compress(bytes), bytes.length), bytes), name).toBe(0)
  }
})
