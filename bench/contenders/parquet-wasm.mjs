// parquet-wasm, which is Rust's Arrow reader and writer. Its columns reach JavaScript as an apache-arrow table.
import { readFileSync } from 'node:fs'
import { DataType, tableFromIPC } from 'apache-arrow'
import wasm from 'parquet-wasm/node'

/** Large batches spare it the overhead of its default, 1,024 rows. */
const toIpc = bytes => wasm.readParquet(bytes, { batchSize: 131_072 }).intoIPCStream()

export function columns({ path }) {
  const bytes = readFileSync(path)
  return take => {
    const table = tableFromIPC(toIpc(bytes))
    let vectors
    take(table.numRows, (row, name) => {
      vectors ??= new Map(table.schema.fields.map((field, index) => [field.name, table.getChildAt(index)]))
      const vector = vectors.get(name)
      const value = vector.get(row)
      return value !== null && DataType.isDecimal(vector.type) ? value.valueOf(vector.type.scale) : value
    })
  }
}

/** It has no rows of its own, and Arrow's are lazy proxies, so a loop over Arrow's vectors makes them. */
export function rows({ path }) {
  const bytes = readFileSync(path)
  return take => {
    for (const batch of tableFromIPC(toIpc(bytes)).batches) {
      const { fields } = batch.schema
      const vectors = fields.map((_, index) => batch.getChildAt(index))
      const rows = Array.from({ length: batch.numRows }, (_, row) => {
        const object = {}
        for (let index = 0; index < fields.length; index++) object[fields[index].name] = vectors[index].get(row)
        return object
      })
      take(rows.length, (row, name) => {
        const { type } = fields.find(field => field.name === name)
        return DataType.isDecimal(type) ? rows[row][name]?.valueOf(type.scale) : rows[row][name]
      })
    }
  }
}

export function writeColumns({ path, compression }) {
  const ipc = toIpc(readFileSync(path))
  const codec = wasm.Compression[compression.toUpperCase()]
  return () =>
    wasm.writeParquet(wasm.Table.fromIPCStream(ipc), new wasm.WriterPropertiesBuilder().setCompression(codec).build())
}
