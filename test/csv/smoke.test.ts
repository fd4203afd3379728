import { expect, test } from 'vitest'
import { readCsv, readJsonLines } from '../../src/csv/index.ts'
import { encode, open } from '../../src/index.ts'

const through = async data => (await open(await encode(data))).scan().toArray()

test('CSV and JSON Lines are data that the writer takes', async () => {
  const rows = [{ order_id: 1n, city: 'Taipei', amount: 1200.5, is_member: true }]
  const csv = new Blob(['order_id,city,amount,is_member\r\n1,"Taipei",1200.5,true'])
  expect(await through(readCsv(csv))).toEqual(rows)
  expect(await through(readCsv(csv.stream()))).toEqual(rows)
  expect(await through(readJsonLines(new Blob(['{"id":9007199254740993,"a":[{"b":1.0}]}'])))).toEqual([
    { id: 9007199254740993n, a: [{ b: 1 }] },
  ])
})
