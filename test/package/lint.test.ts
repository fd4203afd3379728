import { beforeAll, expect, test } from 'vitest'
import { suiteFolder } from '../support/folders.ts'
import { pack, run, tool } from './support.ts'

const folder = suiteFolder()
let tarball: string
beforeAll(() => {
  tarball = pack(folder)
})

test('publint has nothing to say', () => {
  expect(run(folder, tool('publint'), '--strict', tarball).stdout).toContain('All good!')
})

test('the types resolve for ES modules and for bundlers', () => {
  expect(run(folder, tool('attw'), '--profile', 'esm-only', tarball).stdout).toContain('"parquetry/arrow"')
})
