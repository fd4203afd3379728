import { show, usage } from '../error.ts'
import { reopenSource, SOURCE_OPTIONS } from '../io/source.ts'
import { checkKeys } from '../options.ts'
import type { Split } from '../scan/description.ts'
import type { Scan } from '../scan/scan.ts'
import { openStoredFile } from '../scan/stored-file.ts'
import type { SplitOptions } from './open.ts'
import { scanOfSplit } from './split.ts'

/** Opens a split's file anew, and gives the split's scan of it. */
export async function reopen(split: Split, options: SplitOptions): Promise<Scan> {
  checkKeys(options, ['threads', 'reuseBuffers', 'onProgress', 'signal', ...SOURCE_OPTIONS], 'split option')
  if (typeof split?.source?.location !== 'string') {
    throw usage(
      `a split is an object from scan.splits(), not ${typeof split === 'string' ? 'its JSON text' : show(split)}`,
    )
  }
  const { threads, reuseBuffers, onProgress, signal } = options
  const file = await openStoredFile(await reopenSource(split.source, options, signal), split, signal)
  return scanOfSplit(file, split, { threads, reuseBuffers, onProgress, signal })
}
