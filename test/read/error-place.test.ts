import { join } from 'node:path'
import { expect, test } from 'vitest'
import { openDataset } from '../../src/dataset/index.ts'
import { write } from '../../src/index.ts'
import { scratchFolder } from '../support/folders.ts'

test.each([1, 2])('a value that does not fit its option names its file, on %i threads', async threads => {
  const folder = scratchFolder()
  await write(join(folder, 'a.parquet'), [{ n: 1n }])
  await write(join(folder, 'b.parquet'), [{ n: 2n }, { n: 2n ** 60n }])
  const scan = (await openDataset(folder)).scan({ values: { int64: 'number' }, threads })
  await expect(scan.toArray()).rejects.toMatchObject({
    location: { file: expect.stringMatching(/b\.parquet$/), column: 'n', row: 2 },
  })
})
