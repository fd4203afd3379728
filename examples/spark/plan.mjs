// Prints the splits of a query on a dataset, one line of JSON each.  Usage: node plan.mjs FOLDER COLUMN WHERE

import { openDataset } from 'parquetry/dataset'
import { parseWhere } from 'parquetry/where'

const [folder, column, where] = process.argv.slice(2)
const dataset = await openDataset(folder)
const scan = dataset.scan({ columns: [column], where: parseWhere(where) })
for (const split of await scan.splits()) console.log(JSON.stringify(split))
