/** A library's compressor. Its result need only last until the next call. */
export type LibraryCompress = (input: Uint8Array) => Uint8Array

/** Loads the compressor for gzip, which writes a single member. */
export async function loadGzip(level: number): Promise<LibraryCompress> {
  const { gzipSync } = await import('node:zlib')
  return input => gzipSync(input, { level })
}

/** Loads the compressor for Brotli. */
export async function loadBrotli(level: number): Promise<LibraryCompress> {
  const { brotliCompressSync, constants } = await import('node:zlib')
  return input =>
    brotliCompressSync(input, {
      params: { [constants.BROTLI_PARAM_QUALITY]: level, [constants.BROTLI_PARAM_SIZE_HINT]: input.length },
    })
}

/** What `node:zlib` gained in Node 22.15. */
interface NativeZstd {
  zstdCompressSync(input: Uint8Array, options: { params: Record<number, number>; pledgedSrcSize: number }): Uint8Array
  constants: { ZSTD_c_compressionLevel: number }
}

/** Loads the compressor for zstd: Node's own, or else the fastest WebAssembly build of libzstd. */
export async function loadZstd(level: number): Promise<LibraryCompress> {
  const zlib: object = await import('node:zlib')
  if ('zstdCompressSync' in zlib) {
    const { zstdCompressSync, constants } = zlib as NativeZstd
    const params = { [constants.ZSTD_c_compressionLevel]: level }
    return input => zstdCompressSync(input, { params, pledgedSrcSize: input.length })
  }
  const zstd = await loadFastZstd().catch(async () => (await import('@hpcc-js/wasm-zstd')).Zstd.load())
  return input => zstd.compress(input, level)
}

/**
 * This package reads a .wasm file beside itself, which fails the build of any program that bundles it. So it is
 * required where bundlers do not look, and a program that is deployed without it gets the slower, self-contained
 * package.
 */
async function loadFastZstd(): Promise<{ compress(input: Uint8Array, level: number): Uint8Array }> {
  // On a host without WebAssembly this throws, whereas the package would leave a rejection unhandled.
  WebAssembly.validate(new Uint8Array())
  const { createRequire } = await import('node:module')
  const zstd: typeof import('@foxglove/wasm-zstd') = createRequire(import.meta.url)('@foxglove/wasm-zstd')
  await zstd.isLoaded
  return zstd
}
