// hyparquet and hyparquet-writer, with the fastest codecs on npm that they accept and every index option on.
import { readFileSync, statSync } from 'node:fs'
import * as zstd from '@bokuweb/zstd-wasm'
import { asyncBufferFromUrl, parquetMetadataAsync, parquetRead, parquetReadObjects } from 'hyparquet'
import { compressors as stock } from 'hyparquet-compressors'
import { ByteWriter, parquetWriteBuffer, parquetWriteRows } from 'hyparquet-writer'
import { snappyCompressor } from 'hysnappy'

await zstd.init()
const compressors = { ...stock, ZSTD: (input, size) => zstd.decompress(input, { defaultHeapSize: size }) }

/** Over HTTP it is told the file's size, which spares it a request. */
function fileOf({ path, url }) {
  return url ? asyncBufferFromUrl({ url, byteLength: statSync(path).size }) : new Uint8Array(readFileSync(path)).buffer
}

/** Each column's chunks, in row order. */
async function readChunks(file, metadata) {
  const chunks = {}
  const onChunk = chunk => {
    chunks[chunk.columnName] ??= []
    chunks[chunk.columnName].push(chunk)
  }
  await parquetRead({ file, metadata, compressors, onChunk })
  for (const list of Object.values(chunks)) list.sort((a, b) => a.rowStart - b.rowStart)
  return chunks
}

export async function columns(job) {
  const file = await fileOf(job)
  return async take => {
    const metadata = await parquetMetadataAsync(file)
    const chunks = await readChunks(file, metadata)
    take(Number(metadata.num_rows), (row, name) => {
      const chunk = chunks[name].findLast(chunk => chunk.rowStart <= row)
      return chunk.columnData[row - chunk.rowStart]
    })
  }
}

/** A row group at a time, so that its rows can be dropped like ours. Over HTTP one call overlaps the most requests. */
export async function rows(job) {
  const file = await fileOf(job)
  const { range } = job
  const filter = range && { [range.column]: { $gte: range.from, $lt: range.to } }
  const options = filter && { filter, usePageIndex: true, useOffsetIndex: true, useBloomFilters: true }
  return async take => {
    const metadata = await parquetMetadataAsync(file)
    let rowStart = 0
    for (const { num_rows } of job.url ? [metadata] : metadata.row_groups) {
      const rowEnd = rowStart + Number(num_rows)
      const rows = await parquetReadObjects({ file, metadata, compressors, rowStart, rowEnd, ...options })
      take(rows.length, (row, name) => rows[row][name])
      rowStart = rowEnd
    }
  }
}

function writeOptions({ schema }, compression) {
  const compressors = { SNAPPY: snappyCompressor(), ZSTD: input => zstd.compress(input, 1) }
  return { schema, codec: compression.toUpperCase(), compressors }
}

export async function writeColumns(job) {
  const file = await fileOf(job)
  const metadata = await parquetMetadataAsync(file)
  const chunks = await readChunks(file, metadata)
  const columnData = metadata.schema.slice(1).map(({ name }) => ({
    name,
    data: [].concat(...chunks[name].map(chunk => Array.from(chunk.columnData))),
  }))
  const options = { ...writeOptions(metadata, job.compression), columnData }
  return () => new Uint8Array(parquetWriteBuffer(options))
}

export async function writeRows(job) {
  const file = await fileOf(job)
  const metadata = await parquetMetadataAsync(file)
  const rows = await parquetReadObjects({ file, metadata, compressors })
  const columns = metadata.schema.slice(1).map(({ name }) => ({ name }))
  const options = { ...writeOptions(metadata, job.compression), rows, columns }
  return async () => {
    const writer = new ByteWriter()
    await parquetWriteRows({ ...options, writer })
    return new Uint8Array(writer.getBuffer())
  }
}
