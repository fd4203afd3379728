import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'

test('a stream that fails while the writer loads is an error, not a crash', async () => {
  const script = `import { createWriteStream } from 'node:fs'
    import { write } from 'parquetry'
    await write(createWriteStream('no/such/folder/a.parquet'), [{ a: 1 }]).catch(error => console.log(error.code, error.message))`
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script])
  expect(stdout).toMatch(/^io .*(ENOENT|no such file)/i)
})
