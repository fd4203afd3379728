import type { LibraryDecompress } from './decompress.ts'

/** Options that stop zlib past `limit` bytes, and let it fill one buffer instead of joining many. */
const bounded = (limit: number): { chunkSize: number; maxOutputLength: number } => ({
  chunkSize: limit + 64,
  maxOutputLength: Math.max(limit, 1),
})

/** Loads the decompressor for gzip, of any number of members. */
export async function loadGzip(): Promise<LibraryDecompress> {
  const { gunzipSync } = await import('node:zlib')
  return (input, limit) => gunzipSync(input, bounded(limit))
}
