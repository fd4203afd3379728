import { toJson } from '../../index.ts'
import type { Context } from '../context.ts'
import { schemaCode } from '../formats/typescript.ts'
import { nameOf, openTable, sourcesOf } from '../inputs.ts'
import { escapeJson, escapeLines } from '../terminal/escape.ts'

/** Prints a schema as text, JSON or TypeScript. */
export async function schema(
  context: Context,
  paths: string[],
  flags: { ts?: boolean; json?: boolean },
): Promise<void> {
  const { schema } = await openTable(context, await sourcesOf(context, paths))
  if (flags.ts) return context.out.write(schemaCode(schema, nameOf(paths[0])))
  return context.out.lines([flags.json ? escapeJson(toJson(schema, 2)) : escapeLines(String(schema))])
}
