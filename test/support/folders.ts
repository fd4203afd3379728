import { mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, onTestFinished } from 'vitest'

function folderUntil(end: (remove: () => void) => void): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'parquetry-')))
  end(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}

/** An empty folder that lasts as long as the current test. */
export const scratchFolder = (): string => folderUntil(onTestFinished)

/** An empty folder that lasts until the end of the current suite. */
export const suiteFolder = (): string => folderUntil(afterAll)
