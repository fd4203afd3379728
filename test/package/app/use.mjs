// Writes and reads a file in each codec, with threads, and prints what it found.
import { open, write } from 'parquetry'

async function main() {
  const rows = Array.from({ length: 20_000 }, (_, id) => ({ id }))
  for (const compression of ['snappy', 'zstd', 'gzip', 'brotli', 'lz4']) {
    await write('ids.parquet', rows, { compression, rowGroupRows: 5000, threads: 2 })
    const found = await (await open('ids.parquet')).scan({ where: { id: { ne: 7 } }, threads: 2 }).toArray()
    console.log(compression, found.length, found.at(-1).id)
  }
}

main()
