/** How values are given to the caller, where the default, which loses nothing, is not wanted. */
export interface ValueOptions {
  /** `'number'` throws where an integer is not safe. */
  int64?: 'bigint' | 'number'
  decimal?: 'string' | 'number'
  string?: 'string' | 'bytes'
  json?: 'string' | 'parsed'
  binary?: 'bytes' | 'string'
  date?: 'string' | 'date'
  /** `'exact'` makes every timestamp a `Timestamp`; `'date'` makes every one a `Date`, dropping what is finer. */
  timestamp?: 'auto' | 'exact' | 'date'
  map?: 'map' | 'object'
  geometry?: 'stored' | 'geojson'
}

/** What TypeScript knows of a schema's columns. */
export type Shapes = Record<string, unknown>

/** A row whose columns TypeScript does not know. */
export type Row = Record<string, unknown>

/** The row of a scan of `S` with the given `columns` and `values` options. */
export type RowOf<
  _S extends Shapes,
  _Columns extends readonly string[] | undefined = undefined,
  _Values extends ValueOptions | undefined = undefined,
> = Row

/** A name that `columns` accepts. */
export type ColumnPath<_S extends Shapes> = string

/** A predicate on rows of `S`. */
export type Where<_S extends Shapes = Shapes> = Record<string, unknown>
