import { encode, open, ParquetError, type RowOf, schema, type Timestamp, t } from 'parquetry'
import { readCsv } from 'parquetry/csv'
import { openDataset } from 'parquetry/dataset'
import { wkbToGeoJson } from 'parquetry/geo'
import { compress } from 'parquetry/low-level'

const Order = schema({ id: t.int64(), city: t.string().nullable(), at: t.timestamp('us') })

export async function use(rows: RowOf<typeof Order>[]) {
  const file = await open(await encode(rows, { schema: Order }), { schema: Order })
  const found: { id: bigint; at: Timestamp }[] = await file.scan({ columns: ['id', 'at'] }).toArray()
  // @ts-expect-error There is no such column.
  file.scan({ where: { town: 'Lima' } })
  // @ts-expect-error A city may be null.
  const cities: { city: string }[] = await file.scan().toArray()
  // @ts-expect-error A number is no source.
  await open(1)
  return [found, cities, ParquetError, readCsv, openDataset, wkbToGeoJson, compress]
}
