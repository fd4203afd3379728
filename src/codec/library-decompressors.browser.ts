import type { LibraryDecompress } from './decompress.ts'

/** Loads the decompressor for gzip. */
export async function loadGzip(): Promise<LibraryDecompress> {
  const { gunzipSync } = await import('fflate')
  return input => gunzipSync(input)
}
