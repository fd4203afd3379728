import type { Table } from 'apache-arrow'
import { encode, open } from 'parquetry'
import { fromArrow, toArrow } from 'parquetry/arrow'

export const copy = async (table: Table): Promise<Table> => toArrow((await open(await encode(fromArrow(table)))).scan())
