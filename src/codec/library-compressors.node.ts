import type { LibraryCompress } from './compress.ts'

/** Loads the compressor for gzip, which writes a single member. */
export async function loadGzip(level: number): Promise<LibraryCompress> {
  const { gzipSync } = await import('node:zlib')
  return input => gzipSync(input, { level })
}
