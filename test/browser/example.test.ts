import { encode } from 'parquetry'
import { beforeAll, describe, expect, test } from 'vitest'
import { ROOT, run, tool } from '../package/support.ts'
import { suiteFolder } from '../support/folders.ts'
import { STRICT_POLICY, serveAcrossOrigins, serveSite, startVite, visit } from './support.ts'

const site = suiteFolder()
beforeAll(() => {
  run(ROOT, tool('vite'), 'build', 'examples/explorer', '--outDir', site, '--emptyOutDir')
})

const numbers = () =>
  encode(
    Array.from({ length: 40_000 }, (_, id) => ({ id, wave: Math.sin(id) })),
    { rowGroupRows: 10_000, pageRows: 1000 },
  )

async function shown(page) {
  await page.locator('#result').waitFor()
  return {
    totals: await page.locator('#totals dd').allTextContents(),
    reasons: await page.locator('#map .reason').allTextContents(),
    pagesRead: await page.locator('#map .read').count(),
    firstRow: await page.locator('#rows tbody tr:first-child td').allTextContents(),
  }
}

async function filter(page, clause: string) {
  await page.getByLabel('Where').fill(clause)
  await page.getByRole('button', { name: 'Run' }).click()
}

describe.each([
  ['no policy', undefined],
  ['a strict policy', STRICT_POLICY],
])('with %s', (_, policy) => {
  test('a URL is filtered, and the pages that were read are drawn', async () => {
    const server = await serveAcrossOrigins({ 'numbers.parquet': await numbers() })
    const { page, errors } = await visit(await serveSite(site, policy))
    await page.getByLabel('URL').fill(server.url('numbers.parquet'))
    await page.getByRole('button', { name: 'Open', exact: true }).click()
    expect((await shown(page)).firstRow).toEqual(['0', '0'])

    server.bytes = 0
    await filter(page, 'id between 12500 and 13499')
    const { totals, reasons, pagesRead, firstRow } = await shown(page)
    expect(totals.slice(0, 3)).toEqual(['1,000', '1 of 4', '4 of 80'])
    expect(reasons.map(reason => reason.split(' ')[0])).toEqual(['skipped', 'narrowed', 'skipped', 'skipped'])
    expect([pagesRead, firstRow[0]]).toEqual([4, '12500'])
    expect(server.bytes).toBeLessThan(server.files['numbers.parquet'].length / 4)
    expect(errors).toEqual([])
  })

  test('the sample is written in the page', async () => {
    const { page, errors } = await visit(await serveSite(site, policy))
    await page.getByRole('button', { name: 'Try a sample' }).click()
    expect((await shown(page)).firstRow[2]).toBe('Taipei')
    expect(errors).toEqual([])
  })
})

test("a dropped file's names and values stay text", async () => {
  const markup = '<b>bold</b>'
  const bytes = await encode([{ [markup]: markup }])
  const { page } = await visit(await serveSite(site))
  const dataTransfer = await page.evaluateHandle(
    ([bytes, name]) => {
      const transfer = new DataTransfer()
      transfer.items.add(new File([Uint8Array.from(bytes)], name))
      return transfer
    },
    [[...bytes], markup],
  )
  await page.dispatchEvent('body', 'drop', { dataTransfer })
  expect((await shown(page)).firstRow).toEqual([markup])
  expect(await page.locator('#status').textContent()).toContain(markup)
  expect(await page.locator('b').count()).toBe(0)
})

test('a bad file and a bad filter are explained', async () => {
  const { page } = await visit(await serveSite(site))
  const choose = bytes => page.setInputFiles('#file', { name: 'a.parquet', mimeType: '', buffer: Buffer.from(bytes) })
  const error = () => page.locator('#error:not(:empty)').textContent()
  await choose('name,age\nAda,36\nGrace,85\n')
  expect(await error()).toContain('not a Parquet file')
  await choose(await numbers())
  await shown(page)
  await filter(page, 'wav > 0')
  expect(await error()).toContain('"wave"')
})

test("Vite's dev server runs it, as `npm run example` does", async () => {
  const { page, errors } = await visit(await startVite(ROOT, 'examples/explorer').url)
  await page.getByRole('button', { name: 'Try a sample' }).click()
  expect((await shown(page)).firstRow[2]).toBe('Taipei')
  expect(errors).toEqual([])
})
