// Native DuckDB on one thread. It reads and writes files, which the system has cached, where the others use memory.
import { DuckDBInstance, JSDuckDBValueConverter, quotedString } from '@duckdb/node-api'

/** A connection to a new database in memory. */
export async function connect(threads = 1) {
  const options = {
    threads: String(threads),
    autoinstall_known_extensions: 'false',
    autoload_known_extensions: 'false',
  }
  return (await DuckDBInstance.create(':memory:', options)).connect()
}

function select({ path, range }) {
  const where = range ? `WHERE ${range.column} >= ${range.from} AND ${range.column} < ${range.to}` : ''
  return `FROM read_parquet(${quotedString(path)}) ${where}`
}

function valuesOf(chunk, names) {
  return (row, name) => {
    const vector = chunk.getColumnVector(names.get(name))
    return JSDuckDBValueConverter(vector.getItem(row), vector.type, JSDuckDBValueConverter)
  }
}

const indexesOf = result => new Map(result.columnNames().map((name, index) => [name, index]))

/** Its vectors stay in native memory: nothing is converted for JavaScript while the clock runs. */
export async function columns(job) {
  const connection = await connect()
  return async take => {
    const result = await connection.run(select(job))
    const names = indexesOf(result)
    let part = { end: 0, next: 0 }
    take(result.rowCount, (row, name) => {
      while (row >= part.end) {
        const chunk = result.getChunk(part.next)
        part = { start: part.end, end: part.end + chunk.rowCount, next: part.next + 1, at: valuesOf(chunk, names) }
      }
      return part.at(row - part.start, name)
    })
  }
}

export async function rows(job) {
  const connection = await connect()
  return async take => {
    const result = await connection.stream(select(job))
    const [names, indexes] = [result.columnNames(), indexesOf(result)]
    for await (const chunk of result) take(chunk.getRowObjects(names).length, valuesOf(chunk, indexes))
  }
}

export async function writeColumns({ path, output, compression }) {
  const connection = await connect()
  await connection.run(`CREATE TABLE data AS ${select({ path })}`)
  const level = compression === 'zstd' ? ', COMPRESSION_LEVEL 1' : ''
  return async () => {
    await connection.run(`COPY data TO ${quotedString(output)} (FORMAT parquet, COMPRESSION ${compression}${level})`)
  }
}

/** It infers types from a sample of the file, where parquetry looks at all of it. */
export async function convertCsv({ path, output }) {
  const connection = await connect()
  return async () => {
    await connection.run(`COPY (FROM read_csv(${quotedString(path)})) TO ${quotedString(output)} (FORMAT parquet)`)
  }
}
