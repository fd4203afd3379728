// What any reader with our codecs must do: decompress each page, and fill fresh buffers of the output's size.
import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { build, stop } from 'esbuild'
import { readFooter } from '../../dist/node/low-level.js'
import { open } from '../library.mjs'

/** The public `decompress` also copies its result to a fresh buffer, which would count that cost twice. */
async function loadInternals() {
  const contents = `export { decompressorFor } from './codec/decompress.ts'; export { readKernels } from './kernels/read.ts'`
  const stdin = { contents, resolveDir: fileURLToPath(new URL('../../src', import.meta.url)) }
  const options = { bundle: true, format: 'esm', platform: 'node', packages: 'external', write: false }
  const [{ text }] = (await build({ stdin, ...options })).outputFiles
  await stop()
  return import(`data:text/javascript,${encodeURIComponent(text)}`)
}

async function compressedPages(bytes, decompressorFor) {
  const file = await readFooter(bytes)
  const pages = []
  for (const rowGroup of file.footer.rowGroups.keys()) {
    for (const column of file.columns.keys()) {
      const chunk = file.chunk(rowGroup, column)
      if (chunk.codec === 'UNCOMPRESSED') continue
      const decompress = await decompressorFor(chunk.codec)
      for await (const { header, body } of file.pages(chunk)) {
        if (header.type === 'DATA_PAGE_V2') throw new Error('the limit is measured on version 1 pages')
        pages.push({ decompress, body, size: header.uncompressedPageSize })
      }
    }
  }
  return pages
}

/** The bytes in each batch's arrays. A dictionary that batches share counts once. */
async function outputSizes(bytes) {
  const seen = new Set()
  const sizeOf = part => {
    if (typeof part !== 'object' || part === null || seen.has(part)) return 0
    seen.add(part)
    return ArrayBuffer.isView(part) ? part.byteLength : Object.values(part).reduce((sum, item) => sum + sizeOf(item), 0)
  }
  const sizes = []
  for await (const batch of (await open(bytes)).scan().batches()) sizes.push(sizeOf(batch))
  return sizes
}

export async function columns({ path }) {
  const { decompressorFor, readKernels } = await loadInternals()
  const bytes = readFileSync(path)
  const [pages, sizes] = [await compressedPages(bytes, decompressorFor), await outputSizes(bytes)]
  const largest = pages.reduce((most, { body, size }) => Math.max(most, body.length, size), 0)
  return () =>
    readKernels.run(arena => {
      const [input, output] = [arena.allocate(largest), arena.allocate(largest)]
      for (const { decompress, body, size } of pages) {
        arena.heap.u8.set(body, input)
        decompress(arena.heap, input, body.length, output, size)
      }
      return sizes.map(size => new Uint8Array(size).fill(1))
    })
}
