import type { GzipOptions } from 'fflate'
import type { LibraryCompress } from './compress.ts'

/** Loads the compressor for gzip, which writes a single member. */
export async function loadGzip(level: number): Promise<LibraryCompress> {
  const { gzipSync } = await import('fflate')
  // Without a time stamp, the same data always makes the same file.
  return input => gzipSync(input, { level: level as GzipOptions['level'], mtime: 0 })
}
