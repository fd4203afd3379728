import { DuckDBInstance } from '@duckdb/node-api'

/** A connection to an empty database, on one thread. It neither fetches nor loads any extension. */
export async function connectDuckDb() {
  const settings = { autoinstall_known_extensions: 'false', autoload_known_extensions: 'false', threads: '1' }
  return (await DuckDBInstance.create(':memory:', settings)).connect()
}
