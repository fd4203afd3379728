// Probing split-block Bloom filters. Values are PLAIN, without a length prefix.
import { BloomFilterHeader } from '../../thrift/index.ts'
import { readKernels } from '../kernels/read.ts'
import { tryParse } from './parse.ts'

/** The bytes in a block. A value touches only one, so a large filter need not be read whole. */
export const BLOOM_BLOCK_BYTES = 32

/** Enough to hold any header of the one kind of filter that there is. */
export const BLOOM_HEADER_BYTES = 64

/** Where a filter's bitset begins, after its header, and how many blocks it has; undefined if it cannot be used. */
export function parseBloomHeader(bytes: Uint8Array): { bitsetStart: number; blockCount: number } | undefined {
  const parsed = tryParse({ read: reader => ({ ...BloomFilterHeader.read(reader), end: reader.position }) }, bytes)
  if (!parsed?.algorithm.BLOCK || !parsed.hash.XXHASH || !parsed.compression.UNCOMPRESSED) return undefined
  const blockCount = parsed.numBytes / BLOOM_BLOCK_BYTES
  return Number.isInteger(blockCount) && blockCount > 0 ? { bitsetStart: parsed.end, blockCount } : undefined
}

/** Which of `blockCount` blocks would hold `value`. */
export function bloomBlockOf(value: Uint8Array, blockCount: number): number {
  return readKernels.run(arena => arena.heap.kernels.bloomBlockOf(arena.load(value), value.length, blockCount))
}

/** False if `value` is certainly absent, given the block that `bloomBlockOf` names. */
export function bloomBlockHas(block: Uint8Array, value: Uint8Array): boolean {
  return readKernels.run(
    arena => !!arena.heap.kernels.bloomBlockHas(arena.load(block), arena.load(value), value.length),
  )
}
